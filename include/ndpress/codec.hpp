// Part of ndpress.hpp: contexts, codecs, and your own codecs.
#ifndef NDPRESS_CODEC_HPP
#define NDPRESS_CODEC_HPP

#include <array>
#include <optional>

#include "core.hpp"

namespace ndpress {

// Describes one option of a codec.
struct Option {
    std::string key;
    std::optional<std::string> default_value;
    std::string help;
};

// What your codec is told about one call. It is valid until that returns.
class Job {
public:
    explicit Job(const ndpress_job *job) noexcept : job_(job) {}

    DType dtype() const noexcept { return DType{ndpress_job_dtype(job_)}; }
    std::int64_t count() const noexcept { return ndpress_job_count(job_); }
    Shape shape() const { return Shape(ndpress_job_shape(job_), ndpress_job_shape(job_) + ndpress_job_rank(job_)); }
    std::optional<std::string> option(const std::string &key) const {
        const char *value = ndpress_job_option(job_, detail::c_str(key));
        return value ? std::optional<std::string>(value) : std::nullopt;
    }

private:
    const ndpress_job *job_;
};

// The base of your own codec, for `Context::register_codec`. See `ndpress_codec_definition`. Members fail by throwing.
class UserCodec {
public:
    virtual ~UserCodec() = default;

    virtual std::string name() const = 0;
    virtual bool is_lossless() const noexcept = 0;
    virtual std::string summary() const { return {}; }
    virtual std::vector<Option> options() const { return {}; }
    virtual bool accepts(DType dtype) const noexcept {
        return is_lossless() || dtype == DType::Float16 || dtype == DType::BFloat16 || dtype == DType::Float32 ||
               dtype == DType::Float64;
    }
    virtual void configure(const std::string & /*key*/, const std::string & /*value*/) const {}
    virtual std::size_t bound(const Job &job) const = 0;
    // Returns the payload's length.
    virtual std::size_t encode(const Job &job, const void *src, std::size_t src_len, void *dst,
                               std::size_t dst_len) const = 0;
    virtual void decode(const Job &job, const void *src, std::size_t src_len, void *dst, std::size_t dst_len) const = 0;
};

class Array;
class Codec;

class Context : public detail::Handle<ndpress_context, ndpress_context_free> {
public:
    using Handle::Handle;
    Context() : Handle(detail::ask<ndpress_context *>(ndpress_context_new)) {}

    // The process-wide default context. Its handle is NULL, so a Context that was moved from means it too.
    static Context global() noexcept { return Context(nullptr); }

    void set(const std::string &key, const std::string &value) {
        detail::check(ndpress_context_set, handle(), detail::c_str(key), detail::c_str(value));
    }
    template <class Number, detail::if_number<Number> = 0>
    void set(const std::string &key, Number value) {
        set(key, detail::option_text(value));
    }
    std::string get(const std::string &key) const {
        return detail::make<Bytes>(ndpress_context_get, handle(), detail::c_str(key)).str();
    }

    // Unless "default_codec" was changed, this is FLOAT16, WHICH IS LOSSY.
    Codec default_codec() const;
    std::vector<Codec> codecs() const;
    void register_codec(std::unique_ptr<UserCodec> codec);

    // An array's `copy_to`, `duplicate` and `convert`, on this context's threads.
    void copy_array(const Array &array, Order order, void *dst, std::size_t dst_len) const;
    Array duplicate_array(const Array &array, Order order) const;
    Array convert_array(const Array &array, DType dtype) const;
};

class Codec : public detail::Handle<ndpress_codec, ndpress_codec_free> {
public:
    using Handle::Handle;
    explicit Codec(const std::string &name, const Context &context = Context::global())
        : Handle(detail::ask<ndpress_codec *>(ndpress_codec_new, context.handle(), detail::c_str(name))) {}

    Codec &set(const std::string &key, const std::string &value) & {
        detail::check(ndpress_codec_set, handle(), detail::c_str(key), detail::c_str(value));
        return *this;
    }
    Codec set(const std::string &key, const std::string &value) && { return std::move(set(key, value)); }
    template <class Number, detail::if_number<Number> = 0>
    Codec &set(const std::string &key, Number value) & {
        return set(key, detail::option_text(value));
    }
    template <class Number, detail::if_number<Number> = 0>
    Codec set(const std::string &key, Number value) && {
        return std::move(set(key, value));
    }
    std::string get(const std::string &key) const {
        return detail::make<Bytes>(ndpress_codec_get, handle(), detail::c_str(key)).str();
    }

    std::string name() const { return std::string(detail::view(ndpress_codec_name(handle()))); }
    std::string summary() const { return std::string(detail::view(ndpress_codec_summary(handle()))); }
    bool is_lossless() const noexcept { return ndpress_codec_is_lossless(handle()); }
    bool is_built_in() const noexcept { return ndpress_codec_is_built_in(handle()); }
    bool accepts(DType dtype) const noexcept { return ndpress_codec_accepts(handle(), detail::code(dtype)); }
    std::vector<Option> options() const {
        std::vector<Option> options;
        while (const ndpress_option *option = ndpress_codec_option(handle(), options.size())) {
            options.push_back({option->key, std::nullopt, option->help});
            if (option->default_value) options.back().default_value = option->default_value;
        }
        return options;
    }

    std::size_t encode_bound(DType dtype, const Shape &shape) const {
        return detail::ask<std::size_t>(ndpress_encode_bound, handle(), detail::code(dtype), shape.data(),
                                        shape.size());
    }
    // Returns the payload's length.
    std::size_t encode(DType dtype, const Shape &shape, const void *src, std::size_t src_len, void *dst,
                       std::size_t dst_len) const {
        return detail::ask<std::size_t>(ndpress_encode, handle(), detail::code(dtype), shape.data(), shape.size(), src,
                                        src_len, dst, dst_len);
    }
    void decode(DType dtype, const Shape &shape, const void *src, std::size_t src_len, void *dst,
                std::size_t dst_len) const {
        detail::check(ndpress_decode, handle(), detail::code(dtype), shape.data(), shape.size(), src, src_len, dst,
                      dst_len);
    }

    bool takes_base() const noexcept { return ndpress_codec_takes_base(handle()); }
    // Returns the delta's length.
    std::size_t encode_delta(DType dtype, const Shape &shape, const void *base, std::size_t base_len, const void *src,
                             std::size_t src_len, void *dst, std::size_t dst_len) const {
        return detail::ask<std::size_t>(ndpress_encode_delta, handle(), detail::code(dtype), shape.data(), shape.size(),
                                        base, base_len, src, src_len, dst, dst_len);
    }
    // `dst` may be `base` itself.
    void decode_delta(DType dtype, const Shape &shape, const void *base, std::size_t base_len, const void *src,
                      std::size_t src_len, void *dst, std::size_t dst_len) const {
        detail::check(ndpress_decode_delta, handle(), detail::code(dtype), shape.data(), shape.size(), base, base_len,
                      src, src_len, dst, dst_len);
    }

    std::array<std::uint32_t, NDPRESS_HDF5_PARAMETER_COUNT> hdf5_parameters() const {
        std::array<std::uint32_t, NDPRESS_HDF5_PARAMETER_COUNT> parameters{};
        detail::check(ndpress_hdf5_parameters, handle(), parameters.data());
        return parameters;
    }
};

inline Codec Context::default_codec() const { return detail::make<Codec>(ndpress_codec_new_default, handle()); }

inline std::vector<Codec> Context::codecs() const {
    std::vector<Codec> codecs;
    for (std::size_t i = 0; i < ndpress_context_codec_count(handle()); i++) {
        codecs.push_back(detail::make<Codec>(ndpress_codec_new_at, handle(), i));
    }
    return codecs;
}

inline void Context::register_codec(std::unique_ptr<UserCodec> codec) {
    if (!codec) throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "`codec` is NULL");
    const std::string name = codec->name(), summary = codec->summary();
    const std::vector<Option> options = codec->options();
    std::vector<ndpress_option> c_options;
    for (const Option &option : options) {
        const char *default_value = option.default_value ? detail::c_str(*option.default_value) : nullptr;
        c_options.push_back({detail::c_str(option.key), default_value, detail::c_str(option.help)});
    }

    using Self = const UserCodec *;
    ndpress_codec_definition definition{};
    definition.struct_size = sizeof definition;
    definition.name = detail::c_str(name);
    definition.summary = detail::c_str(summary);
    definition.is_lossless = codec->is_lossless();
    definition.options = c_options.data();
    definition.option_count = c_options.size();
    definition.accepts = [](void *user, ndpress_dtype dtype) { return static_cast<Self>(user)->accepts(DType{dtype}); };
    definition.configure = [](void *user, const char *key, const char *value, ndpress_error **err) {
        return detail::contain(err, NDPRESS_ERR_CODEC, [&] { static_cast<Self>(user)->configure(key, value); });
    };
    definition.bound = [](void *user, const ndpress_job *job, std::size_t *bound, ndpress_error **err) {
        return detail::contain(err, NDPRESS_ERR_CODEC, [&] { *bound = static_cast<Self>(user)->bound(Job(job)); });
    };
    definition.encode = [](void *user, const ndpress_job *job, const void *src, std::size_t src_len, void *dst,
                           std::size_t dst_len, std::size_t *written, ndpress_error **err) {
        return detail::contain(err, NDPRESS_ERR_CODEC, [&] {
            *written = static_cast<Self>(user)->encode(Job(job), src, src_len, dst, dst_len);
        });
    };
    definition.decode = [](void *user, const ndpress_job *job, const void *src, std::size_t src_len, void *dst,
                           std::size_t dst_len, ndpress_error **err) {
        return detail::contain(err, NDPRESS_ERR_CODEC,
                               [&] { static_cast<Self>(user)->decode(Job(job), src, src_len, dst, dst_len); });
    };
    detail::lend(std::move(codec), [&](ndpress_release_fn release, void *user) {
        definition.release = release;
        definition.user = user;
        detail::check(ndpress_context_register, handle(), &definition);
    });
}

}  // namespace ndpress

#endif
