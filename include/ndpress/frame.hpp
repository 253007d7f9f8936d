// Part of ndpress.hpp: frames, which are payloads that describe themselves.
#ifndef NDPRESS_FRAME_HPP
#define NDPRESS_FRAME_HPP

#include "array.hpp"

namespace ndpress {

using FrameInfo = ndpress_frame_info;

// How the dense elements that go into a frame, and come out of it, lie in memory.
struct FrameLayout {
    DType dtype;
    Shape shape;
    Order order = Order::C;
    bool is_big_endian = false;
};

// `ndpress_array_to_frame`.
inline Bytes to_frame(const Codec &codec, const Array &array, const Array *base = nullptr) {
    return detail::make<Bytes>(ndpress_array_to_frame, codec.handle(), array.handle(), base ? base->handle() : nullptr);
}

// `ndpress_array_from_frame`.
inline Array from_frame(const void *src, std::size_t src_len, const Array *base = nullptr,
                        const Context &context = Context::global()) {
    return detail::make<Array>(ndpress_array_from_frame, context.handle(), src, src_len,
                               base ? base->handle() : nullptr);
}

inline FrameInfo frame_read_info(const void *src, std::size_t src_len) {
    return detail::fill<FrameInfo>(ndpress_frame_read_info, src, src_len);
}

inline std::optional<std::string> frame_type_text(const void *src, std::size_t src_len) {
    const auto text = detail::make<Bytes>(ndpress_frame_type_text, src, src_len);
    return text.handle() ? std::optional<std::string>(text.str()) : std::nullopt;
}

inline std::size_t frame_bound(const Codec &codec, const FrameLayout &layout) {
    return detail::ask<std::size_t>(ndpress_frame_bound, codec.handle(), detail::code(layout.dtype),
                                    layout.shape.data(), layout.shape.size(), detail::code(layout.order));
}

// Returns the frame's length. `base` may be null.
inline std::size_t encode_frame(const Codec &codec, const FrameLayout &layout, const void *base, std::size_t base_len,
                                const void *src, std::size_t src_len, void *dst, std::size_t dst_len) {
    return detail::ask<std::size_t>(ndpress_encode_frame, codec.handle(), detail::code(layout.dtype),
                                    layout.shape.data(), layout.shape.size(), detail::code(layout.order),
                                    layout.is_big_endian, base, base_len, src, src_len, dst, dst_len);
}

// `base` may be null, and `dst` may be `base` itself.
inline void decode_frame(const void *base, std::size_t base_len, const void *src, std::size_t src_len, void *dst,
                         std::size_t dst_len, const Context &context = Context::global()) {
    detail::check(ndpress_decode_frame, context.handle(), base, base_len, src, src_len, dst, dst_len);
}

}  // namespace ndpress

#endif
