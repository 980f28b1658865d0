"""A proxy in front of the tests' Dovecot, which counts what passes and can spoil one command.

With a profile from `imap_providers.py` it imitates a mail provider.
"""

import asyncio
import re
import ssl
import threading
from contextlib import contextmanager, suppress


class Proxy:
    def __init__(self, server):
        self.port = None
        self.commands = []  # without their tags
        self.received = 0  # bytes from the server
        self.connections = 0
        self.spoiled = 0
        self.profile = None
        self._server = server
        self._fault = None

    def reset(self):
        self.commands, self.received, self._fault = [], 0, None

    def spoil(self, pattern, how, times=1):
        """`how`: cut `before` the server hears it, or `after` it has obeyed; go `mute`; or an answer."""
        self._fault = (re.compile(pattern), how, self.spoiled + times)

    def _fault_for(self, command):
        if self._fault and self.spoiled < self._fault[2] and self._fault[0].match(command):
            self.spoiled += 1
            return self._fault[1]
        return None

    async def serve(self, from_client, to_client):
        self.connections += 1
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server.plain_port)
        withheld = []  # the tag whose answer the client will never get
        profile, heard = self.profile, []

        async def down():
            while data := await (from_server.readline() if profile else from_server.read(1 << 16)):
                if not withheld:
                    data = profile.rewrite_answer(data) if profile else data
                    self.received += len(data)
                    to_client.write(data)
                elif withheld[0] + b" " in data:
                    return

        async def up():
            while line := await from_client.readline():
                tag, _, command = line.partition(b" ")
                self.commands.append(command.decode().strip())
                how = self._fault_for(command.decode())
                if profile and command and not how:
                    heard.append(command.decode().strip())
                    if not (how := profile.answer(heard)):
                        sent = await asyncio.to_thread(profile.rewrite_command, heard[-1])
                        line = tag + f" {sent}\r\n".encode()
                if how == "before":
                    return
                if how == "mute":
                    to_client.write(b"+ idling\r\n")
                    await from_client.read()
                    return
                if how == "after":
                    withheld.append(tag)
                if how in (None, "after"):
                    to_server.write(line)
                else:
                    to_client.write(tag + f" {how}\r\n".encode())

        tasks = [asyncio.create_task(down()), asyncio.create_task(up())]
        try:
            with suppress(asyncio.CancelledError):
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            to_server.close()
            to_client.transport.abort()


@contextmanager
def proxy_for(server):
    proxy, ready, done = Proxy(server), threading.Event(), threading.Event()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server.folder / "server.pem", server.folder / "server.key")

    async def listen():
        listener = await asyncio.start_server(proxy.serve, "127.0.0.1", 0, ssl=context)
        proxy.port = listener.sockets[0].getsockname()[1]
        ready.set()
        await asyncio.to_thread(done.wait)
        listener.close()

    thread = threading.Thread(target=asyncio.run, args=[listen()])
    thread.start()
    ready.wait()
    try:
        yield proxy
    finally:
        done.set()
        thread.join()
