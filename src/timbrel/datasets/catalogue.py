"""The databases that can be downloaded. None of these addresses has been tested live."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from timbrel.datasets.sheets import read_sheet


@dataclass(frozen=True)
class RemoteFile:
    """A file to download. ``name`` is its relative path; ``checksum`` is ``ALGORITHM:HEX``."""

    url: str
    name: str
    checksum: str | None = None
    is_verified: bool = True  # if not, a wrong checksum or a missing file is only a warning


@dataclass(frozen=True)
class Download:
    """A downloadable database."""

    size_mb: int
    sound_count: int  # approximate, to choose the number of shards
    terms: str
    files: tuple[RemoteFile, ...]
    unpacked_mb: int = 0  # an estimate

    @property
    def peak_mb(self) -> int:
        """The disk space in use at the end of unpacking, before the download is deleted."""
        return self.size_mb + self.unpacked_mb


def _build_zenodo_file(record: int, name: str, md5: str) -> RemoteFile:
    url = f"https://zenodo.org/records/{record}/files/{name}?download=1"
    return RemoteFile(url, name, f"md5:{md5}")


def _list_iowa_files() -> tuple[RemoteFile, ...]:
    rows = read_sheet(Path(__file__).with_name("iowa_files.csv"), ("directory", "files")).values()
    paths = [f"{row['directory']}/{name}" for row in rows for name in row["files"].split("|")]
    base_url = "https://theremin.music.uiowa.edu/sound%20files/MIS/"
    return tuple(RemoteFile(base_url + quote(path), path, is_verified=False) for path in paths)


_PHILHARMONIA = RemoteFile(
    "https://philharmonia-assets.s3-eu-west-1.amazonaws.com/uploads/2020/02/12112005/all-samples.zip",
    "all-samples.zip",
    "sha256:411f789ed17194603689a7d47ae8e4488ec49e94047c67899252599eaa4838a3",
    is_verified=False,
)
_VSCO2 = RemoteFile(
    "https://github.com/sgossner/VSCO-2-CE/archive/refs/tags/1.1.0.zip",
    "VSCO-2-CE-1.1.0.zip",
    "sha256:4a4446628df0e1a12aaee58e9f65f8fa7cde51971e961abb1b43083a6d3a8ab7",
    is_verified=False,  # GitHub generates the archive, so its bytes may change
)
_TINYSOL = _build_zenodo_file(3685367, "TinySOL.tar.gz", "36030a7fe389da86c3419e5ee48e3b7f")
_MEDLEY = (
    _build_zenodo_file(3464194, "Medley-solos-DB.tar.gz", "f5facf398793ef5c1f80c013afdf3e5f"),
    _build_zenodo_file(3464194, "Medley-solos-DB_metadata.csv", "fda6a589c56785f2195c9227809c521a"),
)
_URMP = _build_zenodo_file(5034983, "Dataset.tar.gz", "8452b1a734fad6f3c10bd19940bc09b4")

# By the config's `download`.
DOWNLOADS = {
    "starter": Download(110, 300, "the terms of four sample banks", (), 75),
    "tinysol": Download(1_030, 2_913, "CC BY 4.0", (_TINYSOL,), 1_800),
    "iowa": Download(4_000, 4_000, "unrestricted", _list_iowa_files(), 4_000),  # size unpublished
    "philharmonia": Download(
        250, 13_683, "free to use, not to redistribute", (_PHILHARMONIA,), 300
    ),
    "vsco2": Download(2_300, 1_500, "CC0", (_VSCO2,), 3_200),
    "medley": Download(7_400, 21_571, "CC BY 4.0", _MEDLEY, 11_400),
    "urmp": Download(12_100, 149, "CC0 or CC BY 4.0", (_URMP,), 16_000),
}


def format_download_notice(names: list[str]) -> str:
    """Return the download size, disk space and terms of the `DOWNLOADS` in ``names``."""
    downloads = [DOWNLOADS[name] for name in names]
    size_mb = sum(download.size_mb for download in downloads)
    unpacked_mb = sum(download.unpacked_mb for download in downloads)
    return "\n".join(
        [
            f"This study will first download about {size_mb:,} MB:",
            *(
                f"  {name}: {download.size_mb:,} MB; {download.terms}"
                for name, download in zip(names, downloads, strict=True)
            ),
            f"Unpacking needs about {size_mb + unpacked_mb:,} MB of free disk space, of which "
            f"{unpacked_mb:,} MB stay in use.",
        ]
    )
