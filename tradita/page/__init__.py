"""The browser page. It needs the extra `viz`."""
