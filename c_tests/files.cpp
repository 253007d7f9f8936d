// The C++ layer over readers and writers.
#include <cerrno>
#include <sstream>

#include "throws.hpp"

using namespace ndpress;
using namespace std::string_literals;
using Floats = std::vector<float>;

TEST(a_file_goes_there_and_back) {
    const std::string path = scratch_path(".ndp"), name = "a\0b"s;
    const Array array = Array::from_elements(Floats{1.5, 2, 3, 4}, {2, 2});
    Writer writer(path);
    writer.write_metadata("step", name);
    writer.use_codec(Codec("INT8"));
    writer.write("lossy", array);
    writer.use_codec(Codec("BOUNDED").set("abs_error", "0.25"));
    writer.write("bounded", array);
    writer.use_codec(nullptr);
    writer.use_tile({1, 1});
    writer.write(name, array);
    writer.flush();
    CHECK(writer.contains(name) && !writer.contains("a"));
    writer.finish();

    const Reader reader(path);
    reader.verify();
    CHECK(reader.format() == "ndp" && reader.metadata().at("step") == name && reader.damage().empty());
    CHECK(reader.tensors().at(2).name == name && reader.find("lossy").codec == "INT8");
    CHECK(reader.find("bounded").options.at("abs_error") == "0.25" && reader.read("bounded").equals(array, 0.25));
    CHECK(reader.read(name).equals(array) && reader.read_compressed("lossy").get<float>({0, 0}) == 1);
    CHECK(reader.read_box(name, {1, 0}, {1, 2}).to_vector<float>() == (Floats{3, 4}));
    Floats values(4);
    reader.read_into(name, Order::F, values.data(), 16);
    reader.read_box_into(name, {1, 1}, {1, 1}, Order::C, values.data(), 4);
    CHECK(values == (Floats{4, 3, 2, 4}));
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "ranks", [&] { reader.read_box(name, {0}, {1, 1}); }));
}

TEST(lambdas_are_callbacks_and_may_throw) {
    std::string file;
    Writer writer;
    writer.open_stream([&](const void *src, std::size_t len) { file.append(static_cast<const char *>(src), len); });
    writer.begin("ramp", DType::UInt8, {3});
    writer.write_piece("\1\2\3", 3);
    writer.end();
    writer.finish();

    std::istringstream stream(file);
    Reader passing;
    passing.set("one_pass", "true");
    passing.open_stream([&](void *dst, std::size_t len) {
        return static_cast<std::size_t>(stream.readsome(static_cast<char *>(dst), static_cast<std::streamsize>(len)));
    });
    CHECK(passing.read(passing.next()->name).to_vector<float>() == (Floats{1, 2, 3}) && !passing.next());

    Reader remote;
    remote.open_remote(file.size(), [&](const std::vector<ndpress_range_request> &requests) {
        for (const auto &range : requests) file.copy(static_cast<char *>(range.dst), range.dst_len, range.offset);
    });
    CHECK(remote.read(remote.tensors()[0].name).to_vector<float>() == (Floats{1, 2, 3}));

    Reader failing;
    CHECK(throws(NDPRESS_ERR_IO, "no route", [&] {
        failing.open_positioned(100, [](auto...) -> std::size_t { throw std::runtime_error("no route"); });
    }));
    failing.set_progress([](auto...) -> bool { throw 1; });
    failing.open_memory(file.data(), file.size());
    CHECK(throws(NDPRESS_ERR_CANCELLED, "cancelled", [&] { failing.read("ramp"); }));
}

TEST(an_array_becomes_bytes) {
    const Array array = Array::from_elements(Floats{0.1f}, {});
    const Bytes exact = array.to_bytes(), lossy = array.to_bytes(Codec("FLOAT16"));
    CHECK(Array::from_bytes(exact.data(), exact.size()).get<float>({}) == 0.1f);
    CHECK(Array::from_bytes(lossy.data(), lossy.size()).get<float>({}) == 0.0999755859375f);

    Writer writer;
    writer.set("format", "npy");
    writer.open_memory();
    writer.write("array", array);
    writer.finish();
    CHECK(writer.take_bytes().view().substr(0, 6) == "\x93NUMPY");
}

TEST(a_failure_of_the_system_has_its_code_and_path) {
    const std::string absent = scratch_path(".absent");
    try {
        const ndpress::Reader reader{std::filesystem::path(absent)};
        CHECK(false);
    } catch (const ndpress::Error &error) {
        CHECK(error.status() == NDPRESS_ERR_IO && error.os_code() == ENOENT && error.path() == absent);
    }
    try {
        ndpress::Codec("SPLENDID");
        CHECK(false);
    } catch (const ndpress::Error &error) {
        CHECK(error.os_code() == 0 && error.path().empty());
    }
}
