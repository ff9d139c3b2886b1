"""A LAMINA_SSH that runs the server here, and spoils what passes: faulty_link.py FAULT HOST PROGRAM serve.

FAULT is OLD=NEW, for words of one length in the server's envelopes; or up:SEED or down:SEED, for random bytes in the
messages that go that way. The sizes of parts are left alone, since with wrong ones a reader can only wait.
"""

import os
import random
import struct
import subprocess
import sys
import threading

fault, _, *command = sys.argv[1:]
server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def number_at(data, at):
    """A protobuf varint, and where it ends."""
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def header_of(envelope):
    """The sizes of its parts, and where its content starts."""
    sizes, at = [], number_at(envelope, 1)[1] if envelope[:1] == b"\x08" else 0
    if envelope[at : at + 1] == b"\x12":
        length, at = number_at(envelope, at + 1)
        end = at + length
        while at < end:
            size, at = number_at(envelope, at)
            sizes.append(size)
    return sizes, at


def relay(source, target, way):
    chance = random.Random(fault)
    while len(length := source.read(4)) == 4:
        envelope = source.read(struct.unpack("<I", length)[0])
        sizes, content = header_of(envelope)
        if way == "down" and "=" in fault:
            envelope = envelope.replace(*fault.encode().split(b"="))
        message = bytearray(envelope + source.read(sum(sizes)))
        if fault.startswith(way) and len(message) > content + 24 and chance.random() < 0.3:
            for _ in range(chance.randint(1, 3)):
                message[chance.randrange(content + 1, len(message))] = chance.choice(
                    [0, 1, 127, 255, chance.randrange(256)]
                )
        target.write(length + message)
        target.flush()
    os._exit(0)


sys.stdout.buffer.write(server.stdout.readline() + server.stdout.readline())
threading.Thread(target=relay, args=(sys.stdin.buffer, server.stdin, "up"), daemon=True).start()
relay(server.stdout, sys.stdout.buffer, "down")
