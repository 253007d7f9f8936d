// The C++ layer over arrays and codecs.
#include <algorithm>
#include <array>

#include "throws.hpp"

using namespace ndpress;
using Floats = std::vector<float>;

template <class... T>
constexpr bool move_only = ((!std::is_copy_constructible_v<T> && std::is_nothrow_move_assignable_v<T>)&&...);
static_assert(move_only<Array, Buffer, Bytes, Codec, Context>);
static_assert(dtype_of<long long>() == DType::Int64 && dtype_of<unsigned short>() == DType::UInt16);
static_assert(dtype_of<std::int8_t>() == DType::Int8 && dtype_of<std::uint32_t>() == DType::UInt32);

TEST(arrays_come_from_containers_and_go_back) {
    Array array = Array::from_elements(std::array{1, 4, 2, 5, 3, 6}, {2, 3}, Order::F);
    CHECK(array.dtype() == DType::Int32 && array.shape() == (Shape{2, 3}) && array.strides() == (Shape{1, 2}));
    CHECK(array.to_vector<float>() == (Floats{1, 2, 3, 4, 5, 6}) && array.get<double>({1, 0}) == 4);
    CHECK(array.permute({1, 0}).slice(0, 2, 2, -1).to_vector<float>() == (Floats{3, 6, 2, 5}));
    CHECK(array.tensor_count({0}) == 3 && array.tensor_along(1, {0}).broadcast({2, 2}).nbytes() == 16);
    CHECK(array.duplicate(Order::C).reshape({6}).get<bool>({0}) && array.duplicate().order() == Order::F);
    CHECK(Array::from_buffer(array.buffer(), {2}, Order::C, {-2}, 5).to_vector<float>() == (Floats{6, 5}));
    CHECK(Array::from_strings({"a", {"b\0c", 3}}, {2}).get_string({1}) == std::string("b\0c", 3));
    CHECK(Array::from_dlpack(array.to_dlpack()).equals(array));
    CHECK(Array::from_dlpack_legacy(array.to_dlpack_legacy()).equals(array));

    Array complex = Array::zeros(DType::Complex64, {});
    complex.set({}, std::complex(1.0, 2.0));
    CHECK(*static_cast<std::complex<float> *>(complex.pin()) == std::complex(1.0f, 2.0f));
}

TEST(operators_take_arrays_and_values) {
    Array x = Array::zeros(DType::Float32, {3}), y = Array::from_elements(Floats{1, 2, 3}, {3});
    x.assign(10);
    ((x += y) *= 0.5) -= 1;
    CHECK(x.to_vector<float>() == (Floats{4.5, 5, 5.5}) && y.loss(x).max_abs_error == 3.5);
    x.assign(y);
    CHECK(x.equals(y) && x.is_vector() && x.element_wise_stride() == 1);
    CHECK(plan::can_do_op_directly({x, y}) && plan::choose_dimension({x}) == 0);
    CHECK(plan::tensor_stats(x, 0).tensor_length == 3);

    gradient::add_message(y, gradient::encode_threshold(x, 2));
    CHECK(x.to_vector<float>() == (Floats{1, 0, 1}) && y.to_vector<float>() == (Floats{1, 4, 5}));
    CHECK(gradient::encode_bitmap(x, 1).count() == 5);
}

TEST(borrowing_follows_constness_and_keeps_its_owner) {
    Floats values{1, 2};
    Array::borrow(values, {2}).set({1}, 5);
    CHECK(values[1] == 5 && !Array::borrow(std::as_const(values), {2}).is_writable());

    auto owner = std::make_shared<Floats>(values);
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "7 bytes",
                 [&] { Buffer::borrow(DType::Float32, owner->data(), 7, Access::ReadOnly, owner); }));
    CHECK(owner.use_count() == 1);
    Buffer buffer = Buffer::borrow(DType::Float32, owner->data(), 8, Access::ReadOnly, owner);
    CHECK(owner.use_count() == 2);
    buffer = Buffer::zeros(DType::Bool, 1);
    CHECK(owner.use_count() == 1);
}

TEST(compression_goes_there_and_back) {
    Context context;
    context.set("default_codec", "int8");
    const Codec codec = context.default_codec();
    Array array = Array::compress_elements(codec, Floats{1.5, -2.5});
    CHECK(context.get("default_codec") == "INT8" && array.shape() == (Shape{1, 2}));

    const Bytes payload = array.buffer().payload(), form = descriptor_to_bytes(array.buffer().descriptor());
    CHECK(payload.view() == "\x01\xfe");
    Buffer buffer = Buffer::from_payload(descriptor_from_bytes(form.data(), form.size()), payload.data(), 2);
    CHECK(buffer.decompress(DType::Float64).compress(codec).dtype() == DType::Float64);

    Array other = array.decompress().compress(Codec("GZIP"));
    auto_decompress({array, other});
    CHECK(!other.is_compressed() && other.to_vector<float>() == (Floats{1, -2}));
}

TEST(the_version_is_that_of_the_header) { CHECK(ndpress::version_number() == NDPRESS_VERSION_NUMBER); }

TEST(failures_are_exceptions) {
    CHECK(throws(NDPRESS_ERR_NOT_FOUND, "\"lzma\"", [] { Codec("lzma"); }));
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "NUL", [] { Codec(std::string("NOOP\0x", 6)); }));
    Array array = Array::zeros(DType::Float32, {2}), taker = std::move(array);
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "`array` is NULL", [&] { array.get<float>({0}); }));
    CHECK(array.shape().empty() && taker.count() == 2);
}

namespace {

// Reverses the bytes.
struct Reverse : UserCodec {
    std::shared_ptr<int> alive;

    std::string name() const override { return "reverse"; }
    bool is_lossless() const noexcept override { return true; }
    std::vector<Option> options() const override { return {{"fail", std::nullopt, "a message to fail with"}}; }
    std::size_t bound(const Job &job) const override {
        return static_cast<std::size_t>(job.shape().at(0)) * dtype_size(job.dtype());
    }
    std::size_t encode(const Job &job, const void *src, std::size_t src_len, void *dst, std::size_t) const override {
        if (const auto message = job.option("fail")) throw std::logic_error(*message);
        decode(job, src, src_len, dst, src_len);
        return src_len;
    }
    void decode(const Job &, const void *src, std::size_t src_len, void *dst, std::size_t dst_len) const override {
        if (src_len != dst_len) throw Error(NDPRESS_ERR_CORRUPT, "the length is wrong");
        const auto *bytes = static_cast<const char *>(src);
        std::reverse_copy(bytes, bytes + src_len, static_cast<char *>(dst));
    }
};

}  // namespace

TEST(a_users_codec_may_throw) {
    const auto alive = std::make_shared<int>();
    {
        Context context;
        auto reverse = std::make_unique<Reverse>();
        reverse->alive = alive;
        context.register_codec(std::make_unique<Reverse>(*reverse));
        CHECK(throws(NDPRESS_ERR_INVALID_STATE, "already", [&] { context.register_codec(std::move(reverse)); }));
        CHECK(alive.use_count() == 2 && context.codecs().back().options().at(0).key == "fail");

        Codec codec("Reverse", context);
        char out[3];
        CHECK(codec.encode(DType::UInt8, {3}, "abc", 3, out, codec.encode_bound(DType::UInt8, {3})) == 3);
        CHECK(memcmp(out, "cba", 3) == 0);
        CHECK(throws(NDPRESS_ERR_CORRUPT, "is wrong", [&] { codec.decode(DType::UInt8, {3}, "ab", 2, out, 3); }));
        codec.set("fail", "on purpose");
        CHECK(throws(NDPRESS_ERR_CODEC, "on purpose", [&] { codec.encode(DType::UInt8, {3}, "abc", 3, out, 3); }));
    }
    CHECK(alive.use_count() == 1);
}

TEST(options_take_numbers_without_losing_digits) {
    CHECK(ndpress::Codec("BOUNDED").set("abs_error", 1e-7).get("abs_error") == "1e-07");
    ndpress::Codec codec("BOUNDED");
    CHECK(codec.set("abs_error", 0.1 + 0.2).get("abs_error") == "0.30000000000000004");
    CHECK(codec.set("abs_error", 0.1f).get("abs_error") == "0.10000000149011612");
    ndpress::Context context;
    context.set("max_bytes", std::uint64_t{1} << 40);
    CHECK(context.get("max_bytes") == "1099511627776");
    context.set("threads", 0);
    ndpress::Writer().set("overwrite", false);
    ndpress::Reader().set("salvage", true);
}

TEST(a_context_copies_on_its_threads) {
    std::vector<float> values{1, 2, 3, 4};
    const ndpress::Context context;
    const auto columns = context.duplicate_array(ndpress::Array::borrow(values, {2, 2}), ndpress::Order::F);
    std::vector<std::int8_t> bytes(4);
    context.copy_array(context.convert_array(columns, ndpress::DType::Int8), ndpress::Order::F, bytes.data(), 4);
    CHECK((bytes == std::vector<std::int8_t>{1, 3, 2, 4}));
}
