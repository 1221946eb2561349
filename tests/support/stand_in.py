"""One loopback server that answers as Commons, Openverse, SearXNG and Google's ngram hosts do."""

import csv
import json
import re
import threading
import time
import zlib
from collections import defaultdict
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

SETTINGS = {
    "SIGHTLORE_COMMONS_URL": "/w/api.php",
    "SIGHTLORE_OPENVERSE_URL": "/v1/images/",
    "SIGHTLORE_SEARXNG_URL": "",
    "SIGHTLORE_NGRAMS_URL": "/books/",
    "SIGHTLORE_VIEWER_URL": "/ngrams/json",
}
FAULTS = ("429", "404", "502", "html", "drip")
LICENCES = ("by-sa", "by", "by-nc")


def stems(text):
    return {re.sub("(ing|s)$", "", word) for word in re.findall(r"\w+", text.lower())}


class StandIn:
    """`rename` maps a caption to what is served. `failing` is the share of broken photos."""

    def __init__(self, folder=None, *, rename=str, failing=0.0, author="Photographer"):
        self.folder, self.failing, self.author = folder, failing, author
        self.captions = defaultdict(list)
        if folder:
            with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
                for row in csv.DictReader(file):
                    self.captions[row["file_name"]].append(rename(row["text"]))
        self._stems = {name: list(map(stems, texts)) for name, texts in self.captions.items()}
        self.routes = {}  # a path's own handler, ahead of the services
        self.files = {}  # under /books/
        self.requests = []  # (path, query, headers, time)
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {name: self.url + path for name, path in SETTINGS.items()}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def asked(self, prefix):
        return [request for request in self.requests if request[0].startswith(prefix)]

    def search(self, words):
        """Photos with all of the words in one caption; more such captions rank higher."""
        wanted = stems(words)
        counts = {name: sum(wanted <= own for own in texts) for name, texts in self._stems.items()}
        shuffled = sorted(
            filter(counts.get, counts), key=lambda n: zlib.crc32(f"{words}{n}".encode())
        )
        return sorted(shuffled, key=lambda name: -min(counts[name], 2))

    def title(self, name):
        """Unique, so that photos sort the same whatever the port."""
        return f"{self.captions[name][0]}, {zlib.crc32(name.encode())}"

    def fault(self, name):
        draw = zlib.crc32(name.encode())
        return FAULTS[draw // 1000 % len(FAULTS)] if draw % 1000 < 1000 * self.failing else None

    def licence(self, name):
        code = LICENCES[zlib.crc32(name.encode()) // 7 % len(LICENCES)]
        return code, f"https://creativecommons.org/licenses/{code}/4.0/"

    def commons(self, query):
        names, start = (
            self.search(query["gsrsearch"].removeprefix("filetype:bitmap")),
            int(query.get("gsroffset", 0)),
        )
        end = start + min(50, int(query["gsrlimit"]))
        pages = [self._commons_page(k + 1, name) for k, name in enumerate(names[start:end], start)]
        answer = {"batchcomplete": True}
        if end < len(names):
            answer["continue"] = {"gsroffset": end, "continue": "gsroffset||"}
        return answer | ({"query": {"pages": pages[::-1]}} if pages else {})

    def _commons_page(self, index, name):
        (code, licence_url), (_, *rest) = self.licence(name), self.captions[name]
        metadata = {
            "ImageDescription": f"<p>{escape(' '.join(rest[:1]))}</p>",
            "Categories": "|".join(rest[1:]),
            "Artist": f'<a href="//example.org">{escape(self.author)}</a>',
            "LicenseShortName": f"CC {code.upper()} 4.0",
            "LicenseUrl": licence_url,
        }
        info = {
            "thumburl": f"{self.url}/photos/{name}",
            "url": f"{self.url}/originals/{name}",
            "descriptionurl": f"{self.url}/wiki/{name}",
            "extmetadata": {key: {"value": value} for key, value in metadata.items()},
        }
        return {
            "ns": 6,
            "title": f"File:{self.title(name)}.jpg",
            "index": index,
            "imageinfo": [info],
        }

    def openverse(self, query):
        page, size = int(query["page"]), int(query["page_size"])
        if size > 20 or page * size > 240:
            return None
        allowed = query["license"].split(",") if "license" in query else LICENCES
        names = [n for n in self.search(query["q"]) if self.licence(n)[0] in allowed][:240]
        results = [
            {
                "title": self.title(name),
                "url": f"{self.url}/photos/{name}",
                "foreign_landing_url": f"{self.url}/wiki/{name}",
                "creator": self.author,
                "license": self.licence(name)[0],
                "license_version": "4.0",
                "license_url": self.licence(name)[1],
                "tags": [{"name": text} for text in self.captions[name][1:]],
            }
            for name in names[(page - 1) * size : page * size]
        ]
        counts = {"result_count": len(names), "page_count": -(-len(names) // size)}
        return counts | {"page_size": size, "page": page, "results": results}

    def searxng(self, query):
        start = (int(query["pageno"]) - 1) * 40
        return {
            "results": [
                {
                    "img_src": f"{self.url}/photos/{name}",
                    "thumbnail_src": "",
                    "url": f"{self.url}/wiki/{name}",
                }
                | {"title": self.title(name)}
                for name in self.search(query["q"])[start : start + 40]
            ]
        }

    def viewer(self, query):
        rows = [{"ngram": query["content"], "type": "NGRAM_COLLECTION", "timeseries": [2e-6]}]
        if query["content"].startswith("*_ADJ"):
            ngram = query["content"].replace("*", "spotted")
            rows.append({"ngram": ngram, "type": "EXPANSION", "timeseries": [1e-6, 1e-6]})
        return rows


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.server.stand_in.requests.append((self.path, {}, self.headers, time.monotonic()))
        self.send_error(404)

    def do_GET(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        stand_in.requests.append((url.path, query, self.headers, time.monotonic()))
        services = {
            "/w/api.php": stand_in.commons,
            "/v1/images/": stand_in.openverse,
            "/search": stand_in.searxng,
            "/ngrams/json": stand_in.viewer,
        }
        folder, _, name = url.path.rpartition("/")
        with suppress(ConnectionError):
            if url.path in stand_in.routes:
                stand_in.routes[url.path](self)
            elif url.path in services:
                answer = services[url.path](query)
                self.reply(200 if answer else 401, json.dumps(answer or {"detail": "cap"}).encode())
            elif folder == "/photos" and name in stand_in.captions:
                self.photo(stand_in.folder / name, stand_in.fault(name))
            elif folder == "/books" and name in stand_in.files:
                self.byte_range(stand_in.files[name])
            else:
                self.reply(404)

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def photo(self, path, fault):
        if fault == "drip":
            self.reply(200, Content_Length=100_000)
            self.drip()
        elif fault == "html":
            self.reply(200, b"<html>Not here</html>", Content_Type="image/jpeg")
        elif fault:
            self.reply(int(fault), **({"Retry_After": 1} if fault == "429" else {}))
        else:
            self.reply(200, path.read_bytes(), Content_Type="image/jpeg")

    def drip(self):
        while not self.server.stand_in.closing.wait(0.05):
            self.wfile.write(b"x")

    def byte_range(self, content):
        start, end = map(int, re.findall(r"\d+", self.headers["Range"]))
        piece = content[start : end + 1]
        self.reply(
            206, piece, Content_Range=f"bytes {start}-{start + len(piece) - 1}/{len(content)}"
        )
