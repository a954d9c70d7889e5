"""The plots that come with traceglass. They use nothing but the public API."""
