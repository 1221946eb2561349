import pytest
from notes import Notes
from PIL import Image

from sightlore.media.recording import recording
from sightlore.media.video import read_frames


def test_it_keeps_time_over_dropped_frames_and_an_interruption(tmp_path):
    file = tmp_path / "a.mp4"
    with pytest.raises(KeyboardInterrupt), recording(file, (65, 49), 10, b"mark") as add:
        add(Image.new("RGB", (65, 49), "red"), 0)
        add(Image.new("RGB", (130, 98), "blue"), 0.52)
        raise KeyboardInterrupt
    frames = list(read_frames(file, 0, Notes()))
    assert [frame.image.getpixel((30, 20))[0] > 200 for frame in frames] == [True] * 5 + [False]
    assert (frames[0].image.size, list(tmp_path.iterdir())) == ((66, 50), [file])
