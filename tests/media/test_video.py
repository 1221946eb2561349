import json
import re
import shutil
import struct

import cv2
import numpy as np
import pytest
from notes import Notes

from sightlore.media.video import read_frames


def record(path, codec, frames=60):
    """At 10 frames a second. The left half is white, and the right half tells the frame."""
    writer = cv2.VideoWriter(
        str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), 10, (96, 64)
    )
    for k in range(frames):
        pixels = np.full((64, 96, 3), 255, np.uint8)
        pixels[:, 48:] = 3 * k
        writer.write(pixels)
    writer.release()
    return path


def read(path, per_second=0):
    notes = Notes()
    return list(read_frames(path, per_second, notes)), notes.notes


def test_it_reads_on_past_damage_and_says_so(tmp_path, capfd):
    content = bytearray(record(file := tmp_path / "a.avi", "MJPG").read_bytes())
    for jpeg in list(re.finditer(rb"(?s)\xff\xd8.*?\xff\xd9", bytes(content)))[10:12]:
        content[jpeg.start() : jpeg.end()] = bytes(len(jpeg[0]))
    file.write_bytes(content)
    frames, notes = read(file)
    assert [frame.number for frame in frames] == [*range(10), *range(12, 60)]
    assert (frames[-1].seconds, frames[-1].image.getpixel((80, 9))[0]) == pytest.approx(
        (5.9, 177), 0.02
    )
    assert notes == [f"{file} is damaged in one place, at 1.00 s. The rest was read."]


def test_a_recording_that_was_cut_off_says_so(tmp_path):
    content = record(file := tmp_path / "a.avi", "MJPG").read_bytes()
    assert read(file)[1] == []
    file.write_bytes(content[: [m.start() for m in re.finditer(b"\xff\xd8", content)][30] - 8])
    assert read(file)[1] == [f"{file} has readable frames for only 3.0 s of its 6.0 s."]


def test_a_transport_streams_silent_gap_is_named(tmp_path):
    content = record(file := tmp_path / "a.ts", "mpg2").read_bytes()
    third = len(content) // 188 // 3 * 188
    file.write_bytes(content[:third] + content[2 * third :])
    frames, (note,) = read(file)
    assert (frames[-1].seconds > 5.5, "has no frames between" in note) == (True, True)


def test_joined_recordings_keep_one_clock(tmp_path):
    (file := tmp_path / "b.ts").write_bytes(record(tmp_path / "a.ts", "mpg2", 30).read_bytes() * 2)
    assert [frame.seconds for frame in read(file, 1)[0]] == pytest.approx(range(6), abs=0.11)


@pytest.mark.parametrize(
    ("turn", "size", "white"),
    [
        ((0, 1, -1, 0), (64, 96), (32, 9)),
        ((-1, 0, 0, -1), (96, 64), (80, 32)),
        ((0, -1, 1, 0), (64, 96), (32, 80)),
    ],
)
def test_a_phones_video_is_upright(tmp_path, turn, size, white):
    content = bytearray(record(file := tmp_path / "a.mp4", "mp4v", 2).read_bytes())
    a, b, c, d = (value << 16 for value in turn)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    file.write_bytes(content)
    image = read(file)[0][0].image
    assert (image.size, image.getpixel(white)[0] > 240) == (size, True)


def test_a_thermal_cameras_16_bits_are_not_black(tmp_path):
    options = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    codec = cv2.VideoWriter.fourcc(*"FFV1")
    writer = cv2.VideoWriter(str(tmp_path / "a.mkv"), cv2.CAP_FFMPEG, codec, 10, (96, 64), options)
    values = np.full((64, 96), 7500, np.uint16)
    values[:, :48] = 7700
    writer.write(values)
    writer.release()
    image = read(tmp_path / "a.mkv")[0][0].image
    assert [image.getpixel((x, 9)) for x in (9, 80)] == [(255, 255, 255), (0, 0, 0)]


def test_a_folders_videos_are_used_or_named(run, model, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "mixed")
    (folder / "a.mp4").write_text("<html>")
    record(folder / "b.avi", "MJPG", 10)
    status, out, err = run("detect", model.path, folder, "--json")
    assert (status, [row.get("seconds") for row in map(json.loads, out.splitlines())]) == (
        0,
        [None] * 150 + [0, 0.5],
    )
    assert "a.mp4, unreadable: it is not a video" in err
    assert "Skipped a.mp4, unreadable" in run("index", folder)[2]
