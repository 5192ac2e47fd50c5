"""One file format a module. Each `read_*` turns a request's bytes into `Rows`."""
