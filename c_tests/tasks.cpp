// The C++ layer over tasks, folders and looking inside files.
#include <cmath>
#include <fstream>
#include <sstream>

#include "throws.hpp"

using namespace ndpress;
namespace fs = std::filesystem;
using Floats = std::vector<float>;

namespace {

std::string content(const fs::path &path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

// A new folder that has the folder `model`, with weights, a private configuration and a link to that.
fs::path workshop() {
    const fs::path root = scratch_path(".folder"), model = root / "model";
    fs::remove_all(root);
    fs::create_directories(model);
    Writer writer(model / "model.safetensors");
    writer.write_metadata("format", "pt");
    writer.write("weight", Array::from_elements(Floats{1.75, 2, 3, 4}, {2, 2}));
    writer.finish();
    std::ofstream(model / "config.json") << "{\"layers\": 1}";
    fs::permissions(model / "config.json", fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("config.json", model / "latest.json");
    return root;
}

MemberInfo member(const Reader &reader, const std::string &path) {
    for (const MemberInfo &found : reader.members()) {
        if (found.path == path) return found;
    }
    throw std::out_of_range(path);
}

}  // namespace

TEST(a_folder_and_its_archive_list_and_give_the_same_members) {
    const fs::path root = workshop();
    std::ofstream(root / "model/train.log") << "loss 2.3";
    const Report report = Task().set("exclude", "*.log").compress(root / "model", root / "model.ndp");
    CHECK(report.input_format == "folder" && report.output_len == fs::file_size(root / "model.ndp") && !report.output);
    fs::remove(root / "model/train.log");

    for (const char *name : {"model", "model.ndp"}) {
        const Reader reader(root / (test_note = name));
        const MemberInfo config = member(reader, "config.json"), weights = member(reader, "model.safetensors");
        CHECK(reader.members().size() == 3 && reader.warnings().empty());
        CHECK(config.format == "bytes" && config.source_len == 13 && config.mode == 0600 && config.link.empty());
        CHECK(weights.format == "safetensors" && weights.stored_len > 16 && weights.metadata.at("format") == "pt");
        CHECK(member(reader, "latest.json").link == "config.json" && member(reader, "latest.json").mode == -1);
        CHECK(reader.read_member("latest.json").view() == "{\"layers\": 1}");
        CHECK(reader.read_member("model.safetensors").view() == content(root / "model/model.safetensors"));
        CHECK(throws(NDPRESS_ERR_NOT_FOUND, "train.log", [&] { reader.read_member("train.log"); }));
    }
}

TEST(a_folder_is_removed_and_restored) {
    const fs::path root = workshop();
    const std::string weights = content(root / "model/model.safetensors");
    CHECK(Task().set("remove_input", true).compress(root / "model", root / "model.ndp").removed_input);
    CHECK(!fs::exists(root / "model"));
    const Report taken = Task().set("only", "config.json").decompress(root / "model.ndp", Output::memory());
    CHECK(taken.output->view() == "{\"layers\": 1}");
    Task().decompress(root / "model.ndp", root / "model");
    CHECK(content(root / "model/model.safetensors") == weights && fs::is_symlink(root / "model/latest.json"));
}

TEST(a_damaged_file_in_a_folder_is_a_warning_and_fails_verifying) {
    const fs::path model = workshop() / "model";
    fs::resize_file(model / "model.safetensors", fs::file_size(model / "model.safetensors") - 1);
    CHECK(Reader(model).warnings().at(0).find("model.safetensors") != std::string::npos);
    CHECK(throws(NDPRESS_ERR_CORRUPT, "model.safetensors", [&] { Task().verify(model); }));
}

TEST(lambdas_are_inputs_and_outputs) {
    const std::string original = content(workshop() / "model/model.safetensors");
    std::string archive;
    Task task;
    task.add_rule("w*", Codec("INT8"));
    const Report report = task.compress(Input::memory(original.data(), original.size()),
                                        Output::stream([&](const void *src, std::size_t len) {
                                            archive.append(static_cast<const char *>(src), len);
                                        }));
    CHECK(report.tensors.at(0).info.codec == "INT8" && report.tensors.at(0).loss.max_abs_error == 0.75);

    const auto read_at = [&](std::uint64_t offset, void *dst, std::size_t len) {
        return archive.copy(static_cast<char *>(dst), len, static_cast<std::size_t>(offset));
    };
    const Report npy = Task().set("format", "npy").convert(Input::positioned(archive.size(), read_at), Output::memory());
    CHECK(npy.output->view().substr(0, 6) == "\x93NUMPY" && file_formats().at(0).name == "ndp");
    CHECK(throws(NDPRESS_ERR_IO, "no route", [&] {
        task.verify(Input::stream([](auto...) -> std::size_t { throw std::runtime_error("no route"); }));
    }));
}

TEST(a_diff_names_what_was_added_removed_and_changed) {
    const fs::path root = workshop();
    const Array same = Array::from_elements(Floats{1}, {1});
    Writer before(root / "before.npz"), after(root / "after.ndp");
    for (Writer *writer : {&before, &after}) {
        writer->write("same", same);
        writer->write("moved", Array::from_elements(Floats{1, 2, writer == &before ? 3 : 3.5f}, {3}));
        writer->write(writer == &before ? "old" : "new", same);
        writer->finish();
    }
    const Diff diff = Task().diff(root / "before.npz", root / "after.ndp");
    CHECK(diff.unchanged == 1 && diff.tensors.size() == 3 && diff.warnings.empty());
    const TensorDiff &moved = diff.tensors[0], &old = diff.tensors[1], &added = diff.tensors[2];
    CHECK(moved.change == Change::Changed && moved.changed_elements == 1 && moved.loss.max_abs_error == 0.5);
    CHECK(old.name == "old" && old.change == Change::Removed && old.first && !old.second && old.changed_elements == -1);
    CHECK(added.change == Change::Added && !added.first && added.second->name == "new");
}

TEST(a_file_has_totals_statistics_slices_and_state) {
    const float nan = std::numeric_limits<float>::quiet_NaN();
    const std::string path = scratch_path(".ndp"), state = R"(["dict","step",7,"w",["tensor","w","numpy.ndarray",false]])";
    Writer writer(path);
    writer.write("w", Array::from_elements(Floats{0, 3, nan, -4, 0, 6}, {2, 3}));
    writer.write("nans", Array::from_elements(Floats{nan}, {1}));
    writer.write("ids", Array::from_elements(std::vector<std::uint8_t>{1, 2}, {2}));
    CHECK(throws(NDPRESS_ERR_CORRUPT, "JSON", [&] { writer.write_state("[1,"); }));
    writer.write_state(state);
    writer.finish();

    const Reader reader(path);
    const TypeTotal floats = reader.totals().at(0);
    CHECK(reader.parameter_count() == 9 && reader.is_primary(2) && !reader.is_primary(3) && reader.totals().size() == 2);
    CHECK(floats.type_name == "float32" && floats.tensors == 2 && floats.elements == 7 && floats.nbytes == 28);
    const Statistics values = reader.statistics("w");
    CHECK(values.min == -4 && values.max == 6 && values.mean == 1 && std::abs(values.rms - std::sqrt(61.0 / 5)) < 1e-12);
    CHECK(values.zeros == 2 && values.nans == 1 && values.infinities == 0 && std::isnan(reader.statistics("nans").min));
    CHECK(reader.read_slice("w", {{1, 1}, {2, 2, -2}}).to_vector<float>() == (Floats{6, -4}));
    CHECK(reader.state() == state && !Reader(workshop() / "model").state());
}

TEST(a_missing_shard_is_named) {
    const fs::path model = workshop() / "model";
    Reader(model).check_shards();
    std::ofstream(model / "model.safetensors.index.json")
        << R"({"weight_map": {"weight": "model.safetensors", "bias": "lost.safetensors"}})";
    CHECK(throws(NDPRESS_ERR_CORRUPT, "lost.safetensors", [&] { Reader(model).check_shards(); }));
}
