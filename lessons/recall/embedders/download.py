"""Where the model's two files are: in a folder the operator names, or fetched once from Hugging Face."""

from pathlib import Path

# all-MiniLM-L6-v2 (Apache-2.0), quantised to int8. The revision is fixed so that stored vectors stay comparable.
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"


def in_folder(folder: Path) -> tuple[Path, Path] | None:
    """The weights and the tokenizer, if the folder holds both."""
    names = (WEIGHTS, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
    weights = next((folder / name for name in names if (folder / name).is_file()), None)
    return (weights, folder / TOKENIZER) if weights and (folder / TOKENIZER).is_file() else None


def downloaded() -> tuple[Path, Path] | None:
    """The default model, if it is in Hugging Face's cache. Uses no network."""
    from huggingface_hub import try_to_load_from_cache

    weights, tokenizer = (try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in (WEIGHTS, TOKENIZER))
    return (Path(weights), Path(tokenizer)) if isinstance(weights, str) and isinstance(tokenizer, str) else None


def download() -> tuple[Path, Path]:
    """Fetch the default model (24 MB) with a progress bar, unless it is there already."""
    from huggingface_hub import hf_hub_download

    tokenizer, weights = (Path(hf_hub_download(REPOSITORY, name, revision=REVISION)) for name in (TOKENIZER, WEIGHTS))
    return weights, tokenizer
