import socket

_READ_BYTES = 1 << 20


def read_some(link: socket.socket) -> bytes:
    """Empty if nothing arrives within its timeout. Raises OSError once the connection is gone."""
    try:
        arrived = link.recv(_READ_BYTES)
    except TimeoutError as error:
        if error.errno:  # the kernel's verdict on the connection, not our short wait
            raise
        return b""
    if not arrived:
        raise ConnectionResetError
    return arrived


def take_front(pending: bytearray, size: int) -> bytes:
    """Removes up to `size` bytes of what has arrived, and gives them."""
    taken = bytes(pending[:size])
    del pending[:size]
    return taken
