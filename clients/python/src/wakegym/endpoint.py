"""Which server to use, and how to reach it."""

import functools
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from wakegym.connection import Connection, Message
from wakegym.dial import Credentials
from wakegym.private import shared_server
from wakegym.simulators import Gyms, declarations
from wakegym.spread import Spread

FilePath = str | os.PathLike[str]


class Endpoint:
    """The arguments that every entry point takes beside the environment's options."""

    ARGUMENTS = ("server", "token", "ca_file", "encoders", "flows", "allow_cleartext", "gyms")
    _allow_cleartext: bool | None = None  # for a pickle that lacks these
    _gyms: Sequence[str] = ()

    def __init__(
        self,
        server: str | Sequence[str] | None = None,
        token: str | None = None,
        ca_file: FilePath | None = None,
        encoders: Mapping[str, FilePath] | None = None,
        flows: Mapping[str, FilePath] | None = None,
        allow_cleartext: bool | None = None,
        gyms: Gyms | None = None,
    ) -> None:
        for name, value, kind, wanted in (
            ("server", server, str | list | tuple, "a URL, or a list of them"),
            ("token", token, str, "a string"),
            ("ca_file", ca_file, str | os.PathLike, "a path"),
            ("encoders", encoders, Mapping, "a dict from names to paths"),
            ("flows", flows, Mapping, "a dict from names to paths"),
            ("allow_cleartext", allow_cleartext, bool, "True or False"),
        ):
            if value is not None and not isinstance(value, kind):
                raise ValueError(f"{name} must be {wanted}, not of type {type(value).__name__}")
        if isinstance(server, list | tuple):
            if not server or not all(isinstance(url, str) for url in server):
                raise ValueError("a list of servers must hold one URL or more, each a string")
            server = ",".join(server)
        self._gyms = declarations(gyms)
        if server is not None and self._gyms:
            raise ValueError("gyms= is for a private server; start the one at server= with --gym ID")
        self._server, self._token, self._ca_file = server, token, ca_file
        self._allow_cleartext = allow_cleartext
        self._files: dict[str, Path] = {}
        for kind_of_file, files in (("encoder", encoders), ("flow", flows)):
            if server is not None and files:
                advice = f"start the one at server= with --{kind_of_file} NAME=FILE"
                raise ValueError(f"{kind_of_file}s= is for a private server; {advice}")
            for name, path in (files or {}).items():
                self._files[f"--{kind_of_file}={name}"] = Path(str(path)).resolve()

    def connect(self) -> Connection | Spread:
        if self._server is None:
            private = shared_server(self._files, self._gyms)
            return Connection(private.url, Credentials(private.token), private)
        token = (os.environ.get("WAKEGYM_TOKEN", "") if self._token is None else self._token).strip()
        if not re.fullmatch("[ -~]*", token):
            raise ValueError("the token has characters other than printable ASCII")
        ca_file = os.fspath(self._ca_file or os.environ.get("WAKEGYM_CA_FILE", ""))
        allowed = self._allow_cleartext
        if allowed is None:
            allowed = os.environ.get("WAKEGYM_ALLOW_CLEARTEXT") == "1"
        # A comma that no URL follows may belong to a path or a query.
        urls = re.split(r"\s*,\s*(?=\w+://)", str(self._server).strip())
        connects = [functools.partial(Connection, url, Credentials(token, ca_file, allowed)) for url in urls]
        return connects[0]() if len(connects) == 1 else Spread(connects)

    def __deepcopy__(self, memo: object) -> "Endpoint":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Leaves the token out of pickles, which end up in files."""
        return vars(self) | {"_token": None}


def list_envs(server: str | Sequence[str] | None = None, **arguments: Any) -> list[Message]:
    """Returns the id, summary and options of each environment that a server offers."""
    with closing(Endpoint(server, **arguments).connect()) as connection:
        return list(connection.request({"op": "list"})["envs"])
