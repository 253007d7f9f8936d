import gc
import os
import tempfile
from pathlib import Path

import ndpress
import pytest
import safetensors.torch
import torch
from ndpress.transformers import from_pretrained
from support import assert_all_same, tiny_language_model
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer, LlamaForCausalLM


def assert_same_model(ours, theirs):
    assert type(ours) is type(theirs)
    assert_all_same(ours.state_dict(), theirs.state_dict())
    assert ours.config.to_dict() | {"_name_or_path": ""} == theirs.config.to_dict() | {"_name_or_path": ""}


@pytest.mark.parametrize("options", [{}, {"max_shard_size": "20KB"}])
def test_a_model_generates_the_same_tokens(options):
    tiny_language_model("model", **options)
    ndpress.files.compress("model")
    ours, theirs = from_pretrained(AutoModelForCausalLM, "model.ndp"), AutoModelForCausalLM.from_pretrained("model")
    assert_same_model(ours, theirs)
    assert ours.lm_head.weight is ours.model.embed_tokens.weight
    prompt = from_pretrained(AutoTokenizer, "model.ndp")("w5 w9", return_tensors="pt").input_ids
    assert prompt.tolist() == [[5, 9]]
    assert ours.generation_config.max_new_tokens == 7 and torch.equal(ours.generate(prompt), theirs.generate(prompt))


def test_keywords_mean_what_they_do_to_transformers(server):
    tiny_language_model("models/text", variant="small")
    ndpress.files.compress("models")
    keywords = {"subfolder": "text", "variant": "small", "dtype": torch.float32, "rms_norm_eps": 0.5}
    for model_class, archive in (LlamaForCausalLM, "models.ndp"), (AutoModel, server.url("models.ndp")):
        ours = from_pretrained(model_class, archive, attn_implementation="eager", **keywords)
        assert_same_model(ours, model_class.from_pretrained("models", attn_implementation="eager", **keywords))
        assert ours.config._attn_implementation == "eager"
    assert from_pretrained(AutoConfig, "models.ndp", subfolder="text").hidden_size == 32
    with pytest.raises(ndpress.NotFoundError, match="config.json"):
        from_pretrained(AutoModel, "models.ndp")
    with pytest.raises(ndpress.NotFoundError, match="text/model.safetensors"):
        from_pretrained(AutoModel, "models.ndp", subfolder="text")


def test_a_pytorch_file_behind_a_link_and_a_base():
    tiny_language_model("model")
    os.mkdir("model/blobs")
    torch.save(safetensors.torch.load_file("model/model.safetensors"), "model/blobs/weights.bin")
    os.rename("model/model.safetensors", "base.safetensors")
    os.symlink("blobs/weights.bin", "model/pytorch_model.bin")
    ndpress.files.compress("model", base="base.safetensors")
    ours = from_pretrained(AutoModelForCausalLM, "model.ndp", base="base.safetensors")
    assert_same_model(ours, AutoModelForCausalLM.from_pretrained("model"))


def test_no_weights_touch_the_disk_and_nothing_stays(folder, monkeypatch):
    tiny_language_model("model")
    ndpress.files.compress("model")
    os.mkdir("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "scratch"))
    tokenizer = from_pretrained(AutoTokenizer, "model.ndp")
    copied = {path.name for path in Path("scratch").glob("ndpress-*/*")}
    assert copied == set(os.listdir("model")) - {"model.safetensors"}
    del tokenizer
    gc.collect()
    from_pretrained(AutoModel, "model.ndp")
    assert not list(Path("scratch").glob("ndpress-*"))
