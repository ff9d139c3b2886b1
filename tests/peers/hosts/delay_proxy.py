"""A ProxyCommand for ssh: delay_proxy.py ADDRESS PORT MILLISECONDS [CUT_FILE].

It adds that much to the round trip, half each way. While CUT_FILE exists, it passes nothing on, as a cut cable.
"""

import os
import queue
import socket
import sys
import threading
import time

address, port, milliseconds, *cut = sys.argv[1:]
link = socket.create_connection((address, int(port)))
link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def relay(source, target):
    waiting = queue.SimpleQueue()

    def read():
        while True:
            data = os.read(source, 1 << 18)
            waiting.put((time.monotonic() + float(milliseconds) / 2000, data))
            if not data:
                return

    threading.Thread(target=read, daemon=True).start()
    while True:
        due, data = waiting.get()
        time.sleep(max(due - time.monotonic(), 0))
        if not data:
            os._exit(0)
        while data and not any(map(os.path.exists, cut)):
            data = data[os.write(target, data) :]


threading.Thread(target=relay, args=(0, link.fileno()), daemon=True).start()
relay(link.fileno(), 1)
