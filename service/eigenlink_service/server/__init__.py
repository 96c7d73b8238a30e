"""A gunicorn worker that runs a WSGI application on an event loop, and never waits for a client.

A request reaches the application only when all of it has arrived, and the response is sent from a
buffer. So handlers run one at a time on one thread, as a `SiteReplica` requires, and slow or idle
clients cost only a little memory. uvloop does the I/O, and llhttp the parsing.

gunicorn's own workers don't fit. The threaded one gives a thread to each slow client, and the
others have no way to drop an idle connection when file descriptors run out.
"""
