// The C++ layer over deltas and frames.
#include <numeric>

#include "throws.hpp"

using namespace ndpress;

TEST(a_delta_is_applied_in_place) {
    const Codec exact("EXACT");
    std::vector<std::int32_t> counts(1000);
    std::iota(counts.begin(), counts.end(), 0);
    std::vector<std::int32_t> next = counts;
    next[77] = -5;
    const std::size_t bytes = counts.size() * sizeof counts[0];

    std::vector<char> delta(exact.encode_bound(DType::Int32, {1000}));
    delta.resize(
        exact.encode_delta(DType::Int32, {1000}, counts.data(), bytes, next.data(), bytes, delta.data(), delta.size()));
    const auto apply = [&] {
        exact.decode_delta(DType::Int32, {1000}, counts.data(), bytes, delta.data(), delta.size(), counts.data(), bytes);
    };
    apply();
    CHECK(exact.takes_base() && counts == next);
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "base is wrong", apply));
    CHECK(Codec("BITROUND").hdf5_parameters()[1] == 7);
}

TEST(frames_describe_themselves) {
    const Codec exact("EXACT");
    const Array base = Array::from_elements(std::array{1.0, 2.0, 3.0, 4.0}, {2, 2});
    const Array array = Array::from_elements(std::array{1.0f, 2.0f, 3.0f, 4.5f}, {2, 2});
    const Bytes frame = to_frame(exact, array, &base);
    CHECK(frame_read_info(frame.data(), frame.size()).is_delta);
    CHECK(from_frame(frame.data(), frame.size(), &base).to_vector<float>() == array.to_vector<float>());
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "needs the base", [&] { from_frame(frame.data(), frame.size()); }));

    const FrameLayout layout{DType::UInt16, {2}, Order::C, true};
    std::vector<char> bytes(frame_bound(exact, layout));
    bytes.resize(encode_frame(exact, layout, nullptr, 0, "\1\2\3\4", 4, bytes.data(), bytes.size()));
    char back[4];
    decode_frame(nullptr, 0, bytes.data(), bytes.size(), back, sizeof back);
    CHECK(memcmp(back, "\1\2\3\4", 4) == 0);
    CHECK(from_frame(bytes.data(), bytes.size()).to_vector<int>() == (std::vector{0x102, 0x304}));
}

TEST(a_frame_names_a_type_that_ndpress_lacks) {
    // By docs/format-frames.md, with zlib's checksums: the bytes "no" under NOOP.
    const std::string_view frame = "\x89NDF\x30\x0b\x04NOOP\x01\x02\x09numpy:|S1\x02\x6e\xc5\xb1\xa7no\x1f\x28\xaa\x67";
    CHECK(frame_type_text(frame.data(), frame.size()) == "numpy:|S1");
    const Bytes plain = to_frame(Codec("EXACT"), from_frame(frame.data(), frame.size()));
    CHECK(!frame_type_text(plain.data(), plain.size()));
}
