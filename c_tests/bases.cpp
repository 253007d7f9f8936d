// The C++ layer over bases, chains and many tensors in one call.
#include <random>

#include "throws.hpp"

using namespace ndpress;
namespace fs = std::filesystem;
using Floats = std::vector<float>;

namespace {

constexpr std::int64_t count = 4096;
constexpr std::uint64_t nbytes = count * sizeof(float);

// The same noise at each step, but for its first element.
Floats weights(float step) {
    std::minstd_rand random;
    Floats values(count);
    for (float &value : values) value = static_cast<float>(random() % 1000003) / 7;
    values[0] = step;
    return values;
}

fs::path new_folder() {
    const fs::path root = scratch_path(".folder");
    fs::remove_all(root);
    fs::create_directories(root);
    return root;
}

fs::path save(const fs::path &path, float step) {
    Writer writer(path);
    writer.write("w", Array::from_elements(weights(step), {count}));
    writer.finish();
    return path;
}

}  // namespace

TEST(a_chain_is_written_read_and_rebased) {
    const fs::path root = new_folder(), first = save(root / "1.npz", 1), second = root / "2.ndp", third = root / "3.ndp";
    const Report report = Task().add_base(Reader(first)).compress(save(root / "2.npz", 2), second);
    CHECK(report.bases.size() == 1 && report.bases[0].name == "1.npz" && report.bases[0].difference_len == nbytes);
    CHECK(report.tensors.at(0).info.dependency->base == "1.npz" && report.output_len < nbytes / 8);

    Reader link;
    link.set("base", first.string());
    link.open_path(second);
    Writer writer;
    writer.add_base(link);
    writer.open_path(third);
    writer.write("w", Array::from_elements(weights(3), {count}));
    writer.finish();
    CHECK(Reader(third).bases().at(0).name == "2.ndp");
    CHECK(throws(NDPRESS_ERR_NOT_FOUND, "2.ndp", [&] { Task().verify(third); }));

    CHECK(Task().add_base(link).rebase(third, root / "alone.ndp").bases.empty());
    CHECK(Reader(root / "alone.ndp").read("w").to_vector<float>() == weights(3));
    Task().add_base(link).add_onto(Reader(first)).rebase(third, root / "short.ndp");
    Reader shortened;
    shortened.add_base(Reader(first));
    shortened.open_path(root / "short.ndp");
    CHECK(shortened.bases().at(0).name == "1.npz" && shortened.read("w").to_vector<float>() == weights(3));
}

TEST(many_tensors_are_deduplicated_and_come_from_a_remote_file) {
    const Array tied = Array::from_elements(weights(1), {count}), small = Array::from_elements(Floats{1, 2}, {2});
    Writer writer;
    writer.set("deduplicate", true);
    writer.open_memory();
    writer.write_many({{"embedding", tied}, {"bias", small}, {"head", tied}});
    writer.finish();
    const Bytes file = writer.take_bytes();
    const FetchFunction fetch = [&](const std::vector<ndpress_range_request> &requests) {
        for (const auto &request : requests) memcpy(request.dst, file.data() + request.offset, request.dst_len);
    };
    CHECK(Task().verify(Input::remote(file.size(), fetch)).shared_len == nbytes);

    Reader reader;
    reader.open_remote(file.size(), fetch);
    const Dependency head = reader.find("head").dependency.value();
    CHECK(!head.base && head.tensor == "embedding" && head.same_len == nbytes && reader.bases().empty());
    const std::vector<Array> arrays = reader.read_many({"head", "bias"});
    CHECK(arrays.at(0).to_vector<float>() == weights(1) && arrays.at(1).to_vector<float>() == (Floats{1, 2}));
    Floats large(count), pair(2);
    reader.read_many_into({{"bias", pair.data(), 8}, {"head", large.data(), nbytes}}, Order::C);
    CHECK(large == weights(1) && pair == (Floats{1, 2}));
}

TEST(a_name_has_its_path_only_where_that_is_needed) {
    const fs::path root = new_folder();
    save(root / "a.npz", 1);
    CHECK(Reader(root).unique_name(0) == "w");
    save(root / "b.npz", 2);
    CHECK(Reader(root).unique_name(1) == "b.npz/w");
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "2 tensors", [&] { Reader(root).unique_name(2); }));
}
