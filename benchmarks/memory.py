"""A server's memory over many jobs and models, each job with a word that is new to it."""

import itertools
import time
from pathlib import Path

from common import linked, parser, read_rows, scratch, served

PHOTOS = 150


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--count", type=int, default=50, help="jobs, and so models")
    options = arguments.parse_args()
    tagged = options.data / "photos/tagged"
    rows = read_rows(tagged)
    rows = sorted(rows, key=lambda row: "dog" not in row[1])[: PHOTOS // 3] + rows[-PHOTOS // 2 :]
    words = ["".join(each) for each in itertools.product("bgkmz", "aeiou", "bkx")][: options.count]
    source = linked({tagged / photo for photo, _ in rows})
    for photo, text in rows:
        (source / photo).with_suffix(".txt").write_text(", ".join(words) if "dog" in text else text)
    with served(scratch(), source) as request:
        for k, word in enumerate(words, 1):
            order = {"kind": "learn", "concepts": [word], "source": str(source), "fast": k % 2 == 0}
            number = request("jobs", order)["id"]
            while (job := request(f"jobs/{number}"))["state"] in ("queued", "running"):
                time.sleep(0.05)
            assert job["state"] == "done", job["error"]
            request(f"models/{word}/detect", (tagged / rows[0][0]).read_bytes())
            if k in (1, 8, len(words)):
                lines = Path(f"/proc/{request.pid}/status").read_text().splitlines()
                gb = {x.split(":")[0]: int(x.split()[1]) * 1024 / 1e9 for x in lines if "kB" in x}
                print(
                    f"After {k}: {gb['VmRSS']:.2f} GB, and {gb['VmHWM']:.2f} at the peak",
                    flush=True,
                )


if __name__ == "__main__":
    main()
