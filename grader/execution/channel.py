"""The grader's end of one of a kernel's sockets."""

import asyncio
from typing import Any

import zmq
from jupyter_client.session import Session


class Channel:
    """Stands in for jupyter_client's channel, whose asyncio sockets cost more than most cells take to run."""

    def __init__(self, socket: zmq.Socket[bytes], session: Session, loop: object = None) -> None:
        self.socket, self.session = socket, session
        self._signal = int(socket.getsockopt(zmq.FD))

    def send(self, message: dict[str, Any]) -> None:
        self.session.send(self.socket, message)

    async def get_msg(self, timeout: object = None) -> dict[str, Any]:
        """Waits for ever: time is the watchdog's affair."""
        loop = asyncio.get_running_loop()
        while not int(self.socket.getsockopt(zmq.EVENTS)) & zmq.POLLIN.value:
            changed = asyncio.Event()
            loop.add_reader(self._signal, changed.set)
            try:
                await changed.wait()
            finally:
                loop.remove_reader(self._signal)
        return self.session.deserialize(self.session.feed_identities(self.socket.recv_multipart())[1])

    def close(self) -> None:
        self.socket.close(linger=0)
