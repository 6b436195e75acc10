"""The program that a build runs as its compiler. It passes its arguments to the server and does as it is told.

It starts once for every command of every trial, so it imports built-in modules only.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import sys


def main(address: str, compiler: str, *arguments: str) -> int:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(address)
    connection.sendall(marshal.dumps((compiler, posix.getcwd(), arguments, posix.environ)))
    connection.shutdown(_socket.SHUT_WR)
    status, messages, command = marshal.loads(b"".join(iter(lambda: connection.recv(1 << 16), b"")))
    connection.close()
    sys.stderr.buffer.write(messages)
    sys.stderr.flush()
    if command:
        _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)  # Python ignores it, and the compiler would inherit that.
        posix.execv(command[0], command)
    return int(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
