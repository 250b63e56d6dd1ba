"""Sizes past which an input is refused. The New York Times' longest article has some 80,000
characters."""

DOCUMENT_CHARACTERS = 2_000_000
DOCUMENT_SENTENCES = 50_000
DOCUMENT_BYTES = 256 * 2**20  # of a file such as a PDF, which may be mostly pictures
DOCUMENT_TAGS = 1_000_000  # in the XML of a Word or OpenDocument file
DOCUMENT_MEMORY = 2**30  # bytes that a library reading one file may take
DOCUMENT_SECONDS = 30  # of processor time, likewise
NESTING_DEPTH = 64
ARCHIVE_BYTES = 4 * 2**30
ARCHIVE_EXPANSION = 200  # unpacked size over packed size, checked past the first megabytes
SYSTEMS = 100  # in one comparison

# The server's.
REQUEST_BYTES = 4 * 10**6
REQUEST_TEXTS = 1000
SERVED_CHARACTERS = 100_000  # of one text, as every other request waits while it is scored
WAITING_REQUESTS = 64
UPLOAD_BYTES = 20 * 10**6
WAITING_UPLOADS = 8
CONNECTIONS = 200
HELD_BYTES = 64 * 10**6  # of all the bodies in hand
STALL_SECONDS = 10  # in which a client sends nothing, or reads nothing
BODY_SECONDS = 60  # for a whole body, however steadily it comes
RETRY_SECONDS = 2
CHECK_SECONDS = 60  # that the page waits for an answer, and a second more for each 1,000 characters
