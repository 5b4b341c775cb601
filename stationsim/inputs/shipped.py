"""The data folders that come with stationsim."""

from pathlib import Path


def shipped_folder(name: str) -> Path:
    """The "models", "layouts" or "validation" folder: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / name
    return installed if installed.is_dir() else package.parent / name
