"""Exports a folder of Hugging Face's to ONNX with its makers' exporter. Usage: export_model.py SOURCE OUT

Lamina runs it offline, in an environment of its own. SOURCE holds settings and weights, and no code.
The last line that it prints says why it failed.
"""

import json
import sys
import warnings
from pathlib import Path


def export_timm(source: Path, config: dict, out: Path) -> None:
    import timm
    import torch

    model = timm.create_model(f"local-dir:{source}", pretrained=True, exportable=True).eval()
    size = config.get("pretrained_cfg", config)["input_size"]
    output = "logits" if model.num_classes else "embedding"
    torch.onnx.export(
        model,
        (torch.zeros(2, *size),),
        out / "model.onnx",
        dynamo=False,
        opset_version=17,
        input_names=["image"],
        output_names=[output],
        dynamic_axes={"image": {0: "batch"}, output: {0: "batch"}},
    )


def export_transformers(source: Path, config: dict, out: Path) -> None:
    import transformers
    from optimum.exporters.onnx import main_export
    from optimum.exporters.tasks import TasksManager

    if config.get("model_type") not in transformers.CONFIG_MAPPING:
        needs_code = "auto_map" in config
        sys.exit(
            "It needs its repository's own code, which Lamina does not run."
            if needs_code
            else f"transformers does not know the model type {config.get('model_type')}."
        )
    # The weights include the backbone's, which would be downloaded only to be replaced.
    if config.get("model_type") in ("detr", "conditional_detr", "deformable_detr", "table-transformer") or config.get(
        "use_pretrained_backbone"
    ):
        (source / "config.json").write_text(json.dumps({**config, "use_pretrained_backbone": False}))
    architecture = getattr(transformers, (config.get("architectures") or ["AutoModel"])[0], transformers.AutoModel)
    try:
        task = TasksManager.infer_task_from_model(architecture)
    except ValueError:  # Such as a model for pretraining, whose body is what is of use.
        task = "feature-extraction"
    main_export(
        str(source),
        output=out,
        task=task,
        library_name="transformers",
        trust_remote_code=False,
        local_files_only=True,
        do_validation=False,
    )


def main(source: Path, out: Path) -> None:
    warnings.simplefilter("ignore")
    config = json.loads((source / "config.json").read_text())
    export = export_timm if "architecture" in config and "model_type" not in config else export_transformers
    try:
        export(source, config, out)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())[:600]}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
