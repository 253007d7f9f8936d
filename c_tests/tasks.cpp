// The C++ layer over tasks, and folders.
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
