"""CPython's test runner, kept off the network.

Even without the `network` resource, some cases listen on every interface, look up names or probe
raw sockets. Here they fail or skip themselves, natively too, and so are left out.
"""

import errno
import socket
import sys

FAMILIES = {-1, socket.AF_UNIX, socket.AF_INET, socket.AF_INET6}  # -1 asks for the default.
LOOPBACK = {"localhost", "127.0.0.1", "::1"}


def is_local(event: str, arguments: tuple) -> bool:
    if event == "socket.__new__":
        return arguments[1] in FAMILIES and arguments[2] != socket.SOCK_RAW
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        address = arguments[1]
        return not isinstance(address, tuple) or address[0] in LOOPBACK
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        return arguments[0] in LOOPBACK
    return event not in ("socket.gethostbyaddr", "socket.getnameinfo", "socket.sethostname")


def refuse_network(event: str, arguments: tuple) -> None:
    if event.startswith("socket.") and not is_local(event, arguments):
        raise OSError(errno.EAFNOSUPPORT, f"{event} is limited to loopback and AF_UNIX here")


if __name__ == "__main__":
    sys.addaudithook(refuse_network)
    del socket.IOCTL_VM_SOCKETS_GET_LOCAL_CID  # test_socket would probe /dev/vsock with it.
    from test.libregrtest import main
    main()
