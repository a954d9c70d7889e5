"""The routes of docs/http.md, as a browser would call them."""

import http.client
import json
import struct
from collections import namedtuple
from urllib.parse import urlencode, urlsplit

Mark = namedtuple("Mark", "start end id name row count share flags")
Bucket = namedtuple("Bucket", "first last min max value min_id max_id count")


class Client:
    def __init__(self, url):
        self.address = urlsplit(url)

    def request(self, route, body=None, headers=()):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=60)
        path = route if route.startswith("/") else self.address.path + route
        body = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request("GET" if body is None else "POST", path, body, dict(headers))
        reply = connection.getresponse()
        reply.body = reply.read()
        connection.close()
        return reply

    def get(self, route, **parameters):
        reply = self.request(f"api/{route}?{urlencode(parameters)}")
        assert reply.status == 200, reply.body
        return json.loads(reply.body)

    def query(self, sql, **more):
        return json.loads(self.request("api/query", {"sql": sql, **more}).body)

    def track_with(self, layer):
        tracks = self.get("trace")["tracks"]
        return next(t["id"] for t in tracks if layer in [each["name"] for each in t["layers"]])

    def _tile(self, track, layer, level, index, band=0):
        key = {"track": track, "layer": layer, "level": level, "index": str(index), "band": band}
        reply = self.request("api/tiles", {"tiles": [key]})
        assert reply.status == 200, reply.body
        (size,) = struct.unpack_from("<I", reply.body)
        assert (4 + size) % 8 == 0
        return json.loads(reply.body[4 : 4 + size]), reply.body[4 + size :]

    def marks(self, *key):
        header, records = self._tile(*key)
        marks = [Mark(*fields) for fields in struct.iter_unpack("<dddIIIfI4x", records)]
        assert header["counts"] == [len(marks)]
        return [mark._replace(name=header["labels"][mark.name][0]) for mark in marks]

    def buckets(self, *key):
        return [Bucket(*fields) for fields in struct.iter_unpack("<8d", self._tile(*key)[1])]
