"""Defaults that the command and the Python API share. This module loads no library."""

ENCODER = "owlvit"
MIN_SCORE = 0.5  # scores are calibrated, so a box above this is more likely right than wrong
MAX_VARIANTS = 24
MAX_PHOTOS = 8_000  # their regions take about 1 GB of memory
DEMO_FOLDER = "sightlore-demo"
SERVICES = ("commons", "openverse", "searxng")  # the first is the default source
MAX_WEB_PHOTOS = 1200
FRAMES_A_SECOND = 2.0
TRACKED_FRAMES_A_SECOND = 10.0
FORMATS = ("coco", "voc", "yolo", "label-studio", "onnx")
KEEP_MODES = ("all", "sure")
VARIANT_MODES = ("attributes", "classes")
VAL_SHARE = 0.2
REVIEW_COUNT = 20
DISTILLING_MINUTES, DISTILLING_RANGE = 5.0, (0.1, 1440)
NEAREST_PHRASES = 10
TIMELINE_PHRASES = 30
WORKSPACE = "sightlore-workspace"
HOST, PORT = "127.0.0.1", 8420

TRACE_VARIANTS = ("disorder", "fragment")
NETWORKS = ("conv4", "glyph", "glyph-40", "glyph-56", "resnet18", "efficientnet-b0")
PRETRAINING_STEPS = 1500
GENERATED_FIGURES = 6000
PROGRESS_METHODS = ("sl", "maxent", "gail")
PROGRESS_METHOD = "maxent"
PHOTO_ENCODER = "timm/resnet18.a1_in1k"
FRAME_KINDS = ("auto", "silhouettes", "photos")
TANGRAM_START = "tangram-disorder"
FOLD_POLICIES = ("lookahead", "greedy")
GLYPH_START = "glyphs"
FEWSHOT_METHODS = ("proto", "maml", "anil", "classify", "glyphs")
VIEWS = ("drawing", "outline", "edges")
WAY, SHOT, ROUNDS, TASKS = 5, 1, 500, 16
CLASSIFIER_STEPS = 300
ROOM_KINDS = ("bedroom", "dining", "office")
