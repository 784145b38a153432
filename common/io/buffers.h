/* The room that the live driver asks of the kernel. */
#pragma once

enum {
    DATAGRAM_BUFFER_SIZE = 4 << 20, /* each way, but for a server's receive buffer, which is an option */
    PORT_SOCKET_LIMIT = 32,         /* that a datagram port may take, to get its room */
};
