"""Reading, writing and scoring COCO, VOC and YOLO."""
