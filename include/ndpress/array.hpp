// Part of ndpress.hpp: buffers, arrays, the layout planner and the gradient encodings.
#ifndef NDPRESS_ARRAY_HPP
#define NDPRESS_ARRAY_HPP

#include <functional>
#include <iterator>

#include "codec.hpp"

namespace ndpress {

enum class Access : ndpress_access { ReadOnly = NDPRESS_READ_ONLY, Writable = NDPRESS_WRITABLE };
enum class Op : ndpress_op { Add = NDPRESS_OP_ADD, Subtract = NDPRESS_OP_SUBTRACT, Multiply = NDPRESS_OP_MULTIPLY };

using Descriptor = ndpress_descriptor;
using Loss = ndpress_loss;
using TensorStats = ndpress_tensor_stats;

// Whatever keeps borrowed memory alive. It is dropped when ndpress no longer needs the memory.
using Owner = std::shared_ptr<const void>;

inline Bytes descriptor_to_bytes(const Descriptor &descriptor) {
    return detail::make<Bytes>(ndpress_descriptor_to_bytes, &descriptor);
}
inline Descriptor descriptor_from_bytes(const void *src, std::size_t src_len) {
    return detail::fill<Descriptor>(ndpress_descriptor_from_bytes, src, src_len);
}

class Buffer : public detail::Handle<ndpress_buffer, ndpress_buffer_free> {
public:
    using Handle::Handle;

    static Buffer zeros(DType dtype, std::int64_t count) {
        return detail::make<Buffer>(ndpress_buffer_zeros, detail::code(dtype), count);
    }
    static Buffer from_elements(DType dtype, const void *src, std::size_t src_len) {
        return detail::make<Buffer>(ndpress_buffer_from_elements, detail::code(dtype), src, src_len);
    }
    static Buffer borrow(DType dtype, const void *data, std::size_t data_len, Access access, Owner owner = nullptr) {
        return detail::lend(std::make_unique<Owner>(std::move(owner)), [&](ndpress_release_fn release, void *user) {
            return detail::make<Buffer>(ndpress_buffer_borrow, detail::code(dtype), data, data_len,
                                        detail::code(access), release, user);
        });
    }
    static Buffer from_payload(const Descriptor &descriptor, const void *src, std::size_t src_len,
                               const Context &context = Context::global()) {
        return detail::make<Buffer>(ndpress_buffer_from_payload, context.handle(), &descriptor, src, src_len);
    }

    DType dtype() const noexcept { return DType{ndpress_buffer_dtype(handle())}; }
    std::int64_t count() const noexcept { return ndpress_buffer_count(handle()); }
    bool is_compressed() const noexcept { return ndpress_buffer_is_compressed(handle()); }
    Descriptor descriptor() const { return detail::fill<Descriptor>(ndpress_buffer_descriptor, handle()); }
    Bytes payload() const { return detail::make<Bytes>(ndpress_buffer_payload, handle()); }

    Buffer compress(const Codec &codec) const {
        return detail::make<Buffer>(ndpress_buffer_compress, handle(), codec.handle());
    }
    void compress_in_place(const Codec &codec) {
        detail::check(ndpress_buffer_compress_in_place, handle(), codec.handle());
    }
    Buffer decompress(DType dtype = DType::None) const {
        return detail::make<Buffer>(ndpress_buffer_decompress, handle(), detail::code(dtype));
    }
    void decompress_in_place() { detail::check(ndpress_buffer_decompress_in_place, handle()); }
};

class Array : public detail::Handle<ndpress_array, ndpress_array_free> {
public:
    using Handle::Handle;

    // ---- Making one

    static Array zeros(DType dtype, const Shape &shape, Order order = Order::C) {
        return detail::make<Array>(ndpress_array_zeros, detail::code(dtype), shape.data(), shape.size(),
                                   detail::code(order));
    }
    static Array from_elements(DType dtype, const Shape &shape, Order order, const void *src, std::size_t src_len) {
        return detail::make<Array>(ndpress_array_from_elements, detail::code(dtype), shape.data(), shape.size(),
                                   detail::code(order), src, src_len);
    }
    // Copies a std::vector, a std::array, a span or a C array, whose elements are already in `order`.
    template <class Values>
    static Array from_elements(const Values &values, const Shape &shape, Order order = Order::C) {
        return from_elements(dtype_in(values), shape, order, std::data(values), bytes_in(values));
    }
    static Array from_strings(const std::vector<std::string> &strings, const Shape &shape) {
        std::vector<const char *> starts;
        std::vector<std::size_t> lens;
        for (const std::string &string : strings) {
            starts.push_back(string.data());
            lens.push_back(string.size());
        }
        return detail::make<Array>(ndpress_array_from_strings, shape.data(), shape.size(), starts.data(), lens.data(),
                                   strings.size());
    }
    static Array borrow(DType dtype, const Shape &shape, Order order, const void *data, std::size_t data_len,
                        Access access, Owner owner = nullptr) {
        return detail::lend(std::make_unique<Owner>(std::move(owner)), [&](ndpress_release_fn release, void *user) {
            return detail::make<Array>(ndpress_array_borrow, detail::code(dtype), shape.data(), shape.size(),
                                       detail::code(order), data, data_len, detail::code(access), release, user);
        });
    }
    // Borrows a container's elements, read-only if they are const. They must outlive the array and its views.
    template <class Values>
    static Array borrow(Values &values, const Shape &shape, Order order = Order::C) {
        constexpr bool is_const = std::is_const_v<std::remove_pointer_t<decltype(std::data(values))>>;
        return borrow(dtype_in(values), shape, order, std::data(values), bytes_in(values),
                      is_const ? Access::ReadOnly : Access::Writable);
    }
    template <class Values>
    static Array borrow(const Values &&temporary, const Shape &shape, Order order = Order::C) = delete;
    // Empty `strides` mean dense in `order`.
    static Array from_buffer(const Buffer &buffer, const Shape &shape, Order order = Order::C,
                             const Shape &strides = {}, std::int64_t offset = 0) {
        if (!strides.empty() && strides.size() != shape.size()) {
            throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "`shape` and `strides` have different ranks");
        }
        return detail::make<Array>(ndpress_array_from_buffer, buffer.handle(), shape.data(), shape.size(),
                                   detail::code(order), strides.empty() ? nullptr : strides.data(), offset);
    }
    static Array from_dlpack(DLManagedTensorVersioned *tensor) {
        return detail::make<Array>(ndpress_array_from_dlpack, tensor);
    }
    static Array from_dlpack_legacy(DLManagedTensor *tensor) {
        return detail::make<Array>(ndpress_array_from_dlpack_legacy, tensor);
    }
    static Array from_bytes(const void *src, std::size_t src_len, const Context &context = Context::global()) {
        return detail::make<Array>(ndpress_array_from_bytes, context.handle(), src, src_len);
    }
    static Array from_flat(const void *src, std::size_t src_len, const Context &context = Context::global()) {
        return detail::make<Array>(ndpress_array_from_flat, context.handle(), src, src_len);
    }
    // `ndpress_compress_elements`.
    static Array compress_elements(const Codec &codec, DType dtype, const Shape &shape, Order order, const void *src,
                                   std::size_t src_len) {
        return detail::make<Array>(ndpress_compress_elements, codec.handle(), detail::code(dtype), shape.data(),
                                   shape.size(), detail::code(order), src, src_len);
    }
    template <class Values>
    static Array compress_elements(const Codec &codec, const Values &values, const Shape &shape,
                                   Order order = Order::C) {
        return compress_elements(codec, dtype_in(values), shape, order, std::data(values), bytes_in(values));
    }
    // With the shape [1, n], as in ND4J.
    template <class Values>
    static Array compress_elements(const Codec &codec, const Values &values) {
        return compress_elements(codec, values, {1, static_cast<std::int64_t>(std::size(values))});
    }

    // ---- Asking about it

    DType dtype() const noexcept { return DType{ndpress_array_dtype(handle())}; }
    std::size_t rank() const noexcept { return ndpress_array_rank(handle()); }
    Shape shape() const { return per_dimension(ndpress_array_shape(handle())); }
    Shape strides() const { return per_dimension(ndpress_array_strides(handle())); }
    std::int64_t offset() const noexcept { return ndpress_array_offset(handle()); }
    Order order() const noexcept { return Order{ndpress_array_order(handle())}; }
    std::int64_t count() const noexcept { return ndpress_array_count(handle()); }
    std::size_t nbytes() const noexcept { return ndpress_array_nbytes(handle()); }
    bool is_view() const noexcept { return ndpress_array_is_view(handle()); }
    bool is_writable() const noexcept { return ndpress_array_is_writable(handle()); }
    bool is_compressed() const noexcept { return ndpress_array_is_compressed(handle()); }
    bool is_vector() const noexcept { return ndpress_array_is_vector(handle()); }
    std::optional<std::int64_t> element_wise_stride() const noexcept {
        std::int64_t stride = 0;
        return ndpress_array_element_wise_stride(handle(), &stride) ? std::optional(stride) : std::nullopt;
    }
    Buffer buffer() const { return detail::make<Buffer>(ndpress_array_buffer, handle()); }

    // ---- Views and copies

    Array slice(std::int64_t dimension, std::int64_t start, std::int64_t count, std::int64_t step = 1) const {
        return derive(ndpress_array_slice, dimension, start, count, step);
    }
    Array permute(const Shape &dimensions) const {
        return derive(ndpress_array_permute, dimensions.data(), dimensions.size());
    }
    Array reshape(const Shape &shape) const { return derive(ndpress_array_reshape, shape.data(), shape.size()); }
    Array broadcast(const Shape &shape) const { return derive(ndpress_array_broadcast, shape.data(), shape.size()); }
    std::int64_t tensor_count(const Shape &dimensions) const {
        return detail::ask<std::int64_t>(ndpress_array_tensor_count, handle(), dimensions.data(), dimensions.size());
    }
    Array tensor_along(std::int64_t index, const Shape &dimensions) const {
        return derive(ndpress_array_tensor_along, index, dimensions.data(), dimensions.size());
    }
    Array duplicate() const { return duplicate(order()); }
    Array duplicate(Order order) const { return derive(ndpress_array_duplicate, detail::code(order)); }
    Array convert(DType dtype) const { return derive(ndpress_array_convert, detail::code(dtype)); }

    // ---- Elements

    void copy_to(Order order, void *dst, std::size_t dst_len) const {
        detail::check(ndpress_array_copy_to, handle(), detail::code(order), dst, dst_len);
    }
    // The elements in `order`, converted to T if they have another type.
    template <class T>
    std::vector<T> to_vector(Order order = Order::C) const {
        static_assert(!std::is_same_v<T, bool>, "std::vector<bool> is packed; ask for std::uint8_t");
        if (dtype() != dtype_of<T>()) return convert(dtype_of<T>()).template to_vector<T>(order);
        std::vector<T> values(static_cast<std::size_t>(count()));
        copy_to(order, values.data(), bytes_in(values));
        return values;
    }
    template <class T>
    T get(const Shape &index) const {
        return detail::ask<T>(ndpress_array_get, handle(), index.data(), index.size(), detail::code(dtype_of<T>()));
    }
    template <class T>
    void set(const Shape &index, T value) {
        detail::check(ndpress_array_set, handle(), index.data(), index.size(), detail::code(dtype_of<T>()), &value);
    }
    std::string get_string(const Shape &index) const {
        return detail::make<Bytes>(ndpress_array_get_string, handle(), index.data(), index.size()).str();
    }
    void *pin() { return detail::ask<void *>(ndpress_array_pin, handle()); }
    void unpin() noexcept { ndpress_array_unpin(handle()); }

    // ---- Other forms

    // Without a codec, nothing is lost.
    Bytes to_bytes(const Context &context = Context::global()) const {
        return detail::make<Bytes>(ndpress_array_to_bytes, context.handle(), handle(), nullptr);
    }
    Bytes to_bytes(const Codec &codec, const Context &context = Context::global()) const {
        return detail::make<Bytes>(ndpress_array_to_bytes, context.handle(), handle(), codec.handle());
    }
    Bytes to_flat() const { return detail::make<Bytes>(ndpress_array_to_flat, handle()); }
    // The caller releases these two through their `deleter`.
    DLManagedTensorVersioned *to_dlpack() {
        return detail::ask<DLManagedTensorVersioned *>(ndpress_array_to_dlpack, handle());
    }
    DLManagedTensor *to_dlpack_legacy() {
        return detail::ask<DLManagedTensor *>(ndpress_array_to_dlpack_legacy, handle());
    }

    // ---- Arithmetic and comparison. An operand is an Array or one value.

    void assign(const Array &source) { detail::check(ndpress_array_assign, handle(), source.handle()); }
    template <class T>
    void assign(const T &value) {
        detail::check(ndpress_array_assign_scalar, handle(), detail::code(dtype_of<T>()), &value);
    }
    // *this = x op y
    void apply(const Array &x, Op op, const Array &y) {
        detail::check(ndpress_array_apply, handle(), x.handle(), detail::code(op), y.handle());
    }
    template <class T>
    void apply(const Array &x, Op op, const T &value) {
        detail::check(ndpress_array_apply_scalar, handle(), x.handle(), detail::code(op), detail::code(dtype_of<T>()),
                      &value);
    }
    template <class Operand>
    Array &operator+=(const Operand &y) {
        apply(*this, Op::Add, y);
        return *this;
    }
    template <class Operand>
    Array &operator-=(const Operand &y) {
        apply(*this, Op::Subtract, y);
        return *this;
    }
    template <class Operand>
    Array &operator*=(const Operand &y) {
        apply(*this, Op::Multiply, y);
        return *this;
    }
    bool equals(const Array &other, double tolerance = 0) const {
        return detail::ask<bool>(ndpress_array_equals, handle(), other.handle(), tolerance);
    }
    // How far `result` is from this array.
    Loss loss(const Array &result) const { return detail::fill<Loss>(ndpress_array_loss, handle(), result.handle()); }

    // ---- Compression

    Array compress(const Codec &codec) const { return derive(ndpress_array_compress, codec.handle()); }
    void compress_in_place(const Codec &codec) {
        detail::check(ndpress_array_compress_in_place, handle(), codec.handle());
    }
    Array decompress(DType dtype = DType::None) const { return derive(ndpress_array_decompress, detail::code(dtype)); }
    void decompress_in_place() { detail::check(ndpress_array_decompress_in_place, handle()); }

private:
    template <class Function, class... Arguments>
    Array derive(Function function, Arguments... arguments) const {
        return detail::make<Array>(function, handle(), arguments...);
    }
    Shape per_dimension(const std::int64_t *values) const { return Shape(values, values + rank()); }
    template <class Values>
    static constexpr DType dtype_in(const Values &values) {
        return dtype_of<std::decay_t<decltype(*std::data(values))>>();
    }
    template <class Values>
    static std::size_t bytes_in(const Values &values) {
        return std::size(values) * sizeof *std::data(values);
    }
};

inline void Context::copy_array(const Array &array, Order order, void *dst, std::size_t dst_len) const {
    detail::check(ndpress_context_copy_array, handle(), array.handle(), detail::code(order), dst, dst_len);
}
inline Array Context::duplicate_array(const Array &array, Order order) const {
    return detail::make<Array>(ndpress_context_duplicate_array, handle(), array.handle(), detail::code(order));
}
inline Array Context::convert_array(const Array &array, DType dtype) const {
    return detail::make<Array>(ndpress_context_convert_array, handle(), array.handle(), detail::code(dtype));
}

// A list of arrays that a call only reads, as in `{x, y}`.
using Arrays = std::vector<std::reference_wrapper<const Array>>;

namespace detail {

template <class Reference>
auto handles(const std::vector<Reference> &arrays) {
    std::vector<decltype(arrays[0].get().handle())> handles;
    for (const Reference &array : arrays) handles.push_back(array.get().handle());
    return handles;
}

}  // namespace detail

inline void auto_decompress(const std::vector<std::reference_wrapper<Array>> &arrays) {
    detail::check(ndpress_array_auto_decompress, detail::handles(arrays).data(), arrays.size());
}

namespace plan {

inline bool can_do_op_directly(const Arrays &arrays) {
    return detail::ask<bool>(ndpress_plan_can_do_op_directly, detail::handles(arrays).data(), arrays.size());
}
inline std::int64_t choose_dimension(const Arrays &arrays) {
    return detail::ask<std::int64_t>(ndpress_plan_choose_dimension, detail::handles(arrays).data(), arrays.size());
}
inline TensorStats tensor_stats(const Array &array, std::int64_t dimension) {
    return detail::fill<TensorStats>(ndpress_plan_tensor_stats, array.handle(), dimension);
}

}  // namespace plan

namespace gradient {

// Leaves the residual in `source`.
inline Array encode_threshold(Array &source, float threshold, std::int64_t boundary = NDPRESS_NO_BOUNDARY,
                              const Context &context = Context::global()) {
    return detail::make<Array>(ndpress_gradient_encode_threshold, context.handle(), source.handle(), threshold,
                               boundary);
}
// Leaves the residual in `source`.
inline Array encode_bitmap(Array &source, float threshold, std::int64_t *marked = nullptr,
                           const Context &context = Context::global()) {
    return detail::make<Array>(ndpress_gradient_encode_bitmap, context.handle(), source.handle(), threshold, marked);
}
inline void add_message(Array &target, const Array &message, const Context &context = Context::global()) {
    detail::check(ndpress_gradient_add_message, context.handle(), target.handle(), message.handle());
}

}  // namespace gradient

}  // namespace ndpress

#endif
