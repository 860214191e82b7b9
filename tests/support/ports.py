import socket
import sys

_RESERVED = []


def free_port():
    """On Linux it stays bound but deaf, so only a server that asks for it by number can get it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform == "linux":
        _RESERVED.append(holder)
    else:
        holder.close()
    return port
