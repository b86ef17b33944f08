# Extract features from the sounds of each database, in shards that run in parallel.
from dataclasses import asdict

from timbrel.features.extractor import Extractor

DESCRIPTORS = f"{RESULTS}/descriptors"
SHARD = DESCRIPTORS + "/{extractor}/{kind}/{database}/{shard}-of-{shards}"
EXTRACTORS = {}


def described(name, function, kind, sounds_per_shard=1000, **options):
    """Register `Extractor(function, options)` as `name`, and return its shards' paths for `kind`."""
    if EXTRACTORS.setdefault(name, Extractor(function, options)) != Extractor(function, options):
        raise ValueError(f"two different extractors are named {name!r}")
    paths = []
    for database in settings.get_databases(kind):
        shard_count = 2 ** (SOUND_COUNTS[kind, database] // sounds_per_shard).bit_length()
        wildcards = dict(extractor=name, kind=kind, database=database, shards=shard_count)
        paths += expand(SHARD + ".h5", shard=range(shard_count), **wildcards)
    return paths


def get_rejection_paths(shard_paths):
    """Return the files that list the sounds which the extractor of `shard_paths` rejected."""
    return [path.removesuffix(".h5") + ".rejected.h5" for path in shard_paths]


rule describe:
    input:
        index=RESULTS + "/index/{kind}/{database}.h5",
    output:
        examples=SHARD + ".h5",
        rejected=SHARD + ".rejected.h5",
    log:
        log("describe/{extractor}/{kind}/{database}/{shard}-of-{shards}"),
    wildcard_constraints:
        extractor=r"\w+",
        shard=r"\d+",
        shards=r"\d+",
    resources:
        **scale_resources(lambda w: [(w.kind, w.database)], lambda w: int(w.shards)),
    params:
        function=lambda w: JobFunction("features.cache:extract_shard", (EXTRACTORS[w.extractor].function,)),
        spec=lambda w: asdict(EXTRACTORS[w.extractor]),
        cache=lambda w: f"{DESCRIPTORS}/cache/{w.extractor}/{w.kind}/{w.database}",
    script:
        CALL
