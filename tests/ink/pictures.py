import io

from PIL import Image

from penbot.ink.raster import drawing_png


def render(drawing, *arguments, **options):
    """The PNG that users get, opened."""
    return Image.open(io.BytesIO(drawing_png(drawing, *arguments, **options))).convert("RGB")
