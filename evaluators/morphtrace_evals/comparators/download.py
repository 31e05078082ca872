"""Find a local model's files: in a folder, or on the Hugging Face hub."""

from pathlib import Path

from morphtrace.errors import MorphtraceError, UnavailableError

MODEL_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def model_folder(model: str, *, setting: str, way_out: str) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    if model.startswith((".", "/", "~")):
        raise MorphtraceError(f"[compare] {setting}: no folder {model}. Check the path.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        for name in MODEL_FILES:
            cached = try_to_load_from_cache(model, name)
            path = cached if isinstance(cached, str) else hf_hub_download(model, name)
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise UnavailableError(
            f"Free text is compared with the model {model}, which could not be downloaded "
            f"({type(error).__name__}). In [compare], set {setting} to a folder or {way_out}, "
            "set HF_ENDPOINT to a mirror, or choose another comparator."
        ) from error
    return Path(path).parent
