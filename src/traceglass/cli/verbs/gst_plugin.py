import shutil

from traceglass.model.errors import UsageError


def gst_plugin(*, install: bool = False) -> None:
    """Print the folder of the GStreamer tracer, built first if need be.

    ```
    GST_PLUGIN_PATH=$(traceglass gst-plugin) GST_TRACERS=traceglass ./app
    traceglass gst-plugin --install
    ```

    Args:
        install: Copy it to your own folder of plugins, so that GST_TRACERS=traceglass is enough.
    """
    from traceglass.formats.gstreamer.plugin import find_plugin, user_plugin_path
    from traceglass.recorder.launcher import say
    from traceglass.store.cache import cache_folder

    plugin = find_plugin(cache_folder(), say)
    if install:
        target = user_plugin_path()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            # Not in place: a running program may have the old one mapped.
            shutil.copy(plugin, draft := target.with_suffix(".part"))
            plugin = draft.replace(target)
        except OSError as error:
            raise UsageError(f"cannot write {target}: {error.strerror}") from None
        say("installed. GST_TRACERS=traceglass now records any GStreamer program that you run")
    print(plugin.parent)
