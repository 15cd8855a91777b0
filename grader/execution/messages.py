"""Jupyter messages, as both ends of the connection make them."""

from typing import Any

from jupyter_client.session import Session


class UndatedSession(Session):
    """Nobody reads a message's date, and parsing it is the largest cost of receiving one."""

    def msg_header(self, msg_type: str) -> dict[str, Any]:
        return {name: value for name, value in super().msg_header(msg_type).items() if name != "date"}
