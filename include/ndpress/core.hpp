// Part of ndpress.hpp: errors, element types, bytes, and what the other parts are made of.
#ifndef NDPRESS_CORE_HPP
#define NDPRESS_CORE_HPP

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <locale>
#include <memory>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../ndpress.h"

namespace ndpress {

// What every failed call throws. Thrown from a callback, it makes the call fail with its status.
class Error : public std::runtime_error {
public:
    Error(ndpress_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
    explicit Error(const ndpress_error *err)
        : std::runtime_error(ndpress_error_message(err)), status_(ndpress_error_status(err)),
          os_code_(ndpress_error_os_code(err)) {
        if (const char *path = ndpress_error_path(err)) path_ = std::make_shared<const std::string>(path);
    }

    ndpress_status status() const noexcept { return status_; }
    int os_code() const noexcept { return os_code_; }
    // Empty if the failure concerns no file.
    std::string path() const { return path_ ? *path_ : std::string(); }

private:
    ndpress_status status_;
    int os_code_ = 0;
    // Shared, because copying an exception must not throw.
    std::shared_ptr<const std::string> path_;
};

enum class DType : ndpress_dtype {
    None = NDPRESS_NO_DTYPE,
    Bool = NDPRESS_BOOL,
    Int8 = NDPRESS_INT8,
    Int16 = NDPRESS_INT16,
    Int32 = NDPRESS_INT32,
    Int64 = NDPRESS_INT64,
    UInt8 = NDPRESS_UINT8,
    UInt16 = NDPRESS_UINT16,
    UInt32 = NDPRESS_UINT32,
    UInt64 = NDPRESS_UINT64,
    Float8E4M3 = NDPRESS_FLOAT8_E4M3,
    Float8E5M2 = NDPRESS_FLOAT8_E5M2,
    Float16 = NDPRESS_FLOAT16,
    BFloat16 = NDPRESS_BFLOAT16,
    Float32 = NDPRESS_FLOAT32,
    Float64 = NDPRESS_FLOAT64,
    Complex64 = NDPRESS_COMPLEX64,
    Complex128 = NDPRESS_COMPLEX128,
    Utf8 = NDPRESS_UTF8,
    Opaque = NDPRESS_OPAQUE,
};

enum class Order : ndpress_order { C = NDPRESS_ORDER_C, F = NDPRESS_ORDER_F };

// A shape, strides, an index or a list of dimensions.
using Shape = std::vector<std::int64_t>;

// The element type of a C++ type. Specialize it for your own float16 or bfloat16.
template <class T>
constexpr DType dtype_of() {
    if constexpr (std::is_same_v<T, bool>) {
        return DType::Bool;
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        constexpr ndpress_dtype narrowest = std::is_signed_v<T> ? NDPRESS_INT8 : NDPRESS_UINT8;
        return DType{narrowest + (sizeof(T) >= 2) + (sizeof(T) >= 4) + (sizeof(T) >= 8)};
    } else if constexpr (std::is_same_v<T, float>) {
        return DType::Float32;
    } else if constexpr (std::is_same_v<T, double>) {
        return DType::Float64;
    } else if constexpr (std::is_same_v<T, std::complex<float>>) {
        return DType::Complex64;
    } else {
        static_assert(std::is_same_v<T, std::complex<double>>, "ndpress has no element type for T");
        return DType::Complex128;
    }
}

namespace detail {

// Owns a handle of type T. After a move it is NULL, so that calls on it throw.
template <class T, void (*Free)(T *)>
class Handle {
public:
    using c_type = T;

    explicit Handle(T *handle) noexcept : handle_(handle) {}

    T *handle() noexcept { return handle_.get(); }
    const T *handle() const noexcept { return handle_.get(); }
    T *release() noexcept { return handle_.release(); }

private:
    struct Deleter {
        void operator()(T *handle) const noexcept { Free(handle); }
    };
    std::unique_ptr<T, Deleter> handle_;
};

// Calls `function(arguments..., &err)`, and throws if it fails.
template <class Function, class... Arguments>
void check(Function function, Arguments... arguments) {
    ndpress_error *err = nullptr;
    const ndpress_status status = function(arguments..., &err);
    const Handle<ndpress_error, ndpress_error_free> owner(err);
    if (status != NDPRESS_OK) throw Error(err);
}

// Calls `function(arguments..., &result, &err)`.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
    Result result{};
    check(function, arguments..., &result);
    return result;
}

// The same, for a new handle.
template <class Owner, class Function, class... Arguments>
Owner make(Function function, Arguments... arguments) {
    return Owner(ask<typename Owner::c_type *>(function, arguments...));
}

// The same, for a struct that starts with `struct_size`.
template <class Struct, class Function, class... Arguments>
Struct fill(Function function, Arguments... arguments) {
    Struct result{};
    result.struct_size = sizeof result;
    check(function, arguments..., &result);
    return result;
}

// Runs a callback's body. An exception must not cross the C library, so it becomes a status.
template <class Body>
ndpress_status contain(ndpress_error **err, ndpress_status otherwise, Body body) noexcept {
    try {
        body();
        return NDPRESS_OK;
    } catch (const Error &error) {
        return ndpress_error_set(err, error.status() == NDPRESS_OK ? otherwise : error.status(), error.what());
    } catch (const std::bad_alloc &error) {
        return ndpress_error_set(err, NDPRESS_ERR_OUT_OF_MEMORY, error.what());
    } catch (const std::exception &error) {
        return ndpress_error_set(err, otherwise, error.what());
    } catch (...) {
        return ndpress_error_set(err, otherwise, "a callback threw an exception");
    }
}

// Calls `take(release, user)`. If that returns, the library owns `object` and deletes it through `release`.
template <class T, class Take>
auto lend(std::unique_ptr<T> object, Take take) {
    const ndpress_release_fn release = [](void *user) { delete static_cast<T *>(user); };
    if constexpr (std::is_void_v<decltype(take(release, object.get()))>) {
        take(release, object.get());
        object.release();
    } else {
        auto result = take(release, object.get());
        object.release();
        return result;
    }
}

// For text that C takes without a length, and would cut short at a NUL.
inline const char *c_str(const std::string &text) {
    if (text.find('\0') != std::string::npos) throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "the text has a NUL in it");
    return text.c_str();
}

template <class T>
using if_number = std::enable_if_t<std::is_arithmetic_v<T> && !std::is_same_v<T, char>, int>;

// A number or a bool as an option's value, whatever the locale. A floating-point number reads back as the same double.
template <class Number>
std::string option_text(Number value) {
    if constexpr (std::is_same_v<Number, bool>) {
        return value ? "true" : "false";
    } else if constexpr (std::is_integral_v<Number>) {
        return std::to_string(value);
    } else {
        // libstdc++ has std::to_chars for doubles only from GCC 11.
        const double number = static_cast<double>(value);
        for (int digits = std::numeric_limits<double>::digits10;; digits++) {
            std::stringstream text;
            text.imbue(std::locale::classic());
            text.precision(digits);
            text << number;
            double back = 0;
            text >> back;
            if (back == number || digits == std::numeric_limits<double>::max_digits10) return text.str();
        }
    }
}

inline std::string_view view(const char *text) noexcept { return text ? text : std::string_view(); }

template <class Enum>
constexpr std::int32_t code(Enum value) noexcept {
    return static_cast<std::int32_t>(value);
}

}  // namespace detail

inline std::string_view version() noexcept { return ndpress_version(); }
inline std::uint32_t version_number() noexcept { return ndpress_version_number(); }
inline std::string_view dtype_name(DType dtype) noexcept {
    return detail::view(ndpress_dtype_name(detail::code(dtype)));
}
inline std::size_t dtype_size(DType dtype) noexcept { return ndpress_dtype_size(detail::code(dtype)); }

// Bytes or text that a call hands to you.
class Bytes : public detail::Handle<ndpress_bytes, ndpress_bytes_free> {
public:
    using Handle::Handle;

    const char *data() const noexcept { return ndpress_bytes_data(handle()); }
    std::size_t size() const noexcept { return ndpress_bytes_len(handle()); }
    std::string_view view() const noexcept { return {data(), size()}; }
    std::string str() const { return std::string(view()); }
};

}  // namespace ndpress

#endif
