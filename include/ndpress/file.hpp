// Part of ndpress.hpp: reading and writing files.
#ifndef NDPRESS_FILE_HPP
#define NDPRESS_FILE_HPP

#include <filesystem>
#include <map>

#include "array.hpp"

namespace ndpress {

using Pairs = std::map<std::string, std::string>;

// The callbacks of ndpress.h. They fail by throwing; a progress callback that throws cancels.
using ReadFunction = std::function<std::size_t(void *dst, std::size_t dst_len)>;
using ReadAtFunction = std::function<std::size_t(std::uint64_t offset, void *dst, std::size_t dst_len)>;
using FetchFunction = std::function<void(const std::vector<ndpress_range_request> &requests)>;
using WriteFunction = std::function<void(const void *src, std::size_t src_len)>;
using ProgressFunction = std::function<bool(std::uint64_t done, std::uint64_t total)>;

namespace detail {

inline std::string path_text(const std::filesystem::path &path) {
    const auto utf8 = path.u8string();
    return std::string(utf8.begin(), utf8.end());
}

inline void insert(Pairs &pairs, const ndpress_pair &pair) {
    pairs.emplace(std::string(pair.key, pair.key_len), std::string(pair.value, pair.value_len));
}

inline bool report_progress(void *user, std::uint64_t done, std::uint64_t total) {
    bool go_on = false;
    contain(nullptr, NDPRESS_ERR_CANCELLED, [&] { go_on = (*static_cast<ProgressFunction *>(user))(done, total); });
    return go_on;
}

// The callbacks for a `user` that is the function of that kind.
inline ndpress_status call_read(void *user, void *dst, std::size_t dst_len, std::size_t *filled, ndpress_error **err) {
    return contain(err, NDPRESS_ERR_IO, [&] { *filled = (*static_cast<ReadFunction *>(user))(dst, dst_len); });
}

inline ndpress_status call_read_at(void *user, std::uint64_t offset, void *dst, std::size_t dst_len,
                                   std::size_t *filled, ndpress_error **err) {
    auto &read_at = *static_cast<ReadAtFunction *>(user);
    return contain(err, NDPRESS_ERR_IO, [&] { *filled = read_at(offset, dst, dst_len); });
}

inline ndpress_status call_fetch(void *user, const ndpress_range_request *requests, std::size_t count,
                                 ndpress_error **err) {
    return contain(err, NDPRESS_ERR_IO, [&] { (*static_cast<FetchFunction *>(user))({requests, requests + count}); });
}

inline ndpress_status call_write(void *user, const void *src, std::size_t src_len, ndpress_error **err) {
    return contain(err, NDPRESS_ERR_IO, [&] { (*static_cast<WriteFunction *>(user))(src, src_len); });
}

// Calls `function(arguments..., release, user, &err)`, which keeps `object`.
template <class T, class Function, class... Arguments>
void check_lending(T object, Function function, Arguments... arguments) {
    lend(std::make_unique<T>(std::move(object)),
         [&](ndpress_release_fn release, void *user) { check(function, arguments..., release, user); });
}

// A list of names as C takes it.
struct Names {
    void add(std::string_view name) {
        texts.push_back(name.data());
        lens.push_back(name.size());
    }

    std::vector<const char *> texts;
    std::vector<std::size_t> lens;
};

}  // namespace detail

// A copy of `ndpress_dependency`.
struct Dependency {
    explicit Dependency(const ndpress_dependency &dependency)
        : tensor(dependency.tensor, dependency.tensor_len), same_len(dependency.same_len),
          difference_len(dependency.difference_len) {
        if (dependency.base) base = dependency.base;
    }

    std::optional<std::string> base;
    std::string tensor;
    std::uint64_t same_len, difference_len;
};

// A copy of `ndpress_base_use`.
struct BaseUse {
    explicit BaseUse(const ndpress_base_use *base)
        : name(base->name), same_len(base->same_len), difference_len(base->difference_len) {}

    std::string name;
    std::uint64_t same_len, difference_len;
};

// A copy of `ndpress_tensor_info`. `type_text` and `codec` are empty where those are NULL.
struct TensorInfo {
    explicit TensorInfo(const ndpress_tensor_info &info)
        : index(info.index), name(info.name, info.name_len), path_len(info.path_len), dtype(DType{info.dtype}),
          order(Order{info.order}), shape(info.shape, info.shape + info.rank),
          strides(info.strides, info.strides + info.rank), count(info.count), nbytes(info.nbytes),
          stored_len(info.stored_len), type_text(detail::view(info.type_text)), codec(detail::view(info.codec)),
          is_lossless(info.is_lossless) {
        for (std::size_t i = 0; i < info.option_count; i++) detail::insert(options, info.options[i]);
        for (std::size_t i = 0; i < info.note_count; i++) detail::insert(notes, info.notes[i]);
        if (info.dependency) dependency.emplace(*info.dependency);
    }

    std::size_t index;
    std::string name;
    std::size_t path_len;
    DType dtype;
    Order order;
    Shape shape, strides;
    std::int64_t count;
    std::size_t nbytes;
    std::uint64_t stored_len;
    std::string type_text, codec;
    Pairs options, notes;
    bool is_lossless;
    std::optional<Dependency> dependency;
};

// A copy of `ndpress_member_info`. `format` and `link` are empty where those are NULL.
struct MemberInfo {
    explicit MemberInfo(const ndpress_member_info &info)
        : path(info.path, info.path_len), format(detail::view(info.format)), link(detail::view(info.link)),
          source_len(info.source_len), stored_len(info.stored_len), mode(info.mode) {
        for (std::size_t i = 0; i < info.metadata_count; i++) detail::insert(metadata, info.metadata[i]);
    }

    std::string path, format, link;
    std::uint64_t source_len, stored_len;
    std::int32_t mode;
    Pairs metadata;
};

// A copy of `ndpress_type_total`.
struct TypeTotal {
    explicit TypeTotal(const ndpress_type_total &total)
        : type_name(total.type_name), tensors(total.tensors), elements(total.elements), nbytes(total.nbytes) {}

    std::string type_name;
    std::uint64_t tensors, elements, nbytes;
};

using Statistics = ndpress_statistics;

// `count` indices along one dimension, `step` apart.
struct Slice {
    std::int64_t start, count, step = 1;
};

// Where `Reader::read_many_into` puts one tensor.
struct Destination {
    std::string name;
    void *dst;
    std::size_t dst_len;
};

// A copy of `ndpress_format_info`.
struct FormatInfo {
    explicit FormatInfo(const ndpress_format_info &info)
        : name(info.name), extensions(info.extensions, info.extensions + info.extension_count),
          is_writable(info.is_writable), is_checksummed(info.is_checksummed) {}

    std::string name;
    std::vector<std::string> extensions;
    bool is_writable, is_checksummed;
};

inline std::vector<FormatInfo> file_formats() {
    std::vector<FormatInfo> formats;
    while (const auto *info = ndpress_file_format(formats.size())) formats.emplace_back(*info);
    return formats;
}

class Reader : public detail::Handle<ndpress_reader, ndpress_reader_free> {
public:
    using Handle::Handle;
    // A reader to configure and then open.
    explicit Reader(const Context &context = Context::global())
        : Handle(detail::ask<ndpress_reader *>(ndpress_reader_new, context.handle())) {}
    // An open reader with the default options.
    explicit Reader(const std::filesystem::path &path, const Context &context = Context::global()) : Reader(context) {
        open_path(path);
    }

    void set(const std::string &key, const std::string &value) {
        detail::check(ndpress_reader_set, handle(), detail::c_str(key), detail::c_str(value));
    }
    template <class Number, detail::if_number<Number> = 0>
    void set(const std::string &key, Number value) {
        set(key, detail::option_text(value));
    }
    void add_base(const Reader &base) { detail::check(ndpress_reader_add_base, handle(), base.handle()); }
    void set_progress(ProgressFunction progress) {
        detail::check_lending(std::move(progress), ndpress_reader_set_progress, handle(), detail::report_progress);
    }

    void open_path(const std::filesystem::path &path) {
        detail::check(ndpress_reader_open_path, handle(), detail::c_str(detail::path_text(path)));
    }
    void open_memory(const void *data, std::size_t data_len, Owner owner = nullptr) {
        detail::check_lending(std::move(owner), ndpress_reader_open_memory, handle(), data, data_len);
    }
    void open_stream(ReadFunction read) {
        detail::check_lending(std::move(read), ndpress_reader_open_stream, handle(), detail::call_read);
    }
    void open_positioned(std::uint64_t len, ReadAtFunction read_at) {
        detail::check_lending(std::move(read_at), ndpress_reader_open_positioned, handle(), len, detail::call_read_at);
    }
    void open_remote(std::uint64_t len, FetchFunction fetch) {
        detail::check_lending(std::move(fetch), ndpress_reader_open_remote, handle(), len, detail::call_fetch);
    }

    std::string format() const { return std::string(detail::view(ndpress_reader_format(handle()))); }
    std::vector<TensorInfo> tensors() const {
        std::vector<TensorInfo> tensors;
        while (const auto *info = ndpress_reader_tensor(handle(), tensors.size())) tensors.emplace_back(*info);
        return tensors;
    }
    Pairs metadata() const {
        Pairs pairs;
        for (std::size_t i = 0; const auto *pair = ndpress_reader_metadata(handle(), i); i++) {
            detail::insert(pairs, *pair);
        }
        return pairs;
    }
    std::vector<MemberInfo> members() const {
        std::vector<MemberInfo> members;
        while (const auto *info = ndpress_reader_member(handle(), members.size())) members.emplace_back(*info);
        return members;
    }
    std::vector<BaseUse> bases() const {
        std::vector<BaseUse> bases;
        while (const auto *base = ndpress_reader_base(handle(), bases.size())) bases.emplace_back(base);
        return bases;
    }
    std::vector<std::string> warnings() const {
        std::vector<std::string> warnings;
        while (const char *warning = ndpress_reader_warning(handle(), warnings.size())) warnings.emplace_back(warning);
        return warnings;
    }
    std::vector<Error> damage() const {
        std::vector<Error> faults;
        while (const auto *fault = ndpress_reader_damage(handle(), faults.size())) faults.emplace_back(fault);
        return faults;
    }
    TensorInfo find(std::string_view name) const {
        return TensorInfo(
            *detail::ask<const ndpress_tensor_info *>(ndpress_reader_find, handle(), name.data(), name.size()));
    }
    std::optional<TensorInfo> next() {
        const auto *info = detail::ask<const ndpress_tensor_info *>(ndpress_reader_next, handle());
        return info ? std::optional<TensorInfo>(*info) : std::nullopt;
    }

    Array read(std::string_view name) const {
        return detail::make<Array>(ndpress_reader_read, handle(), name.data(), name.size());
    }
    Array read_compressed(std::string_view name) const {
        return detail::make<Array>(ndpress_reader_read_compressed, handle(), name.data(), name.size());
    }
    void read_into(std::string_view name, Order order, void *dst, std::size_t dst_len) const {
        detail::check(ndpress_reader_read_into, handle(), name.data(), name.size(), detail::code(order), dst, dst_len);
    }
    std::vector<Array> read_many(const std::vector<std::string> &names) const {
        detail::Names list;
        for (const std::string &name : names) list.add(name);
        std::vector<ndpress_array *> handles(names.size());
        // Nothing may throw between the call and the arrays' having owners.
        std::vector<Array> arrays;
        arrays.reserve(names.size());
        detail::check(ndpress_reader_read_many, handle(), list.texts.data(), list.lens.data(), names.size(),
                      handles.data());
        for (ndpress_array *array : handles) arrays.emplace_back(array);
        return arrays;
    }
    void read_many_into(const std::vector<Destination> &destinations, Order order) const {
        detail::Names list;
        std::vector<void *> dsts;
        std::vector<std::size_t> dst_lens;
        for (const Destination &destination : destinations) {
            list.add(destination.name);
            dsts.push_back(destination.dst);
            dst_lens.push_back(destination.dst_len);
        }
        detail::check(ndpress_reader_read_many_into, handle(), list.texts.data(), list.lens.data(), dsts.size(),
                      detail::code(order), dsts.data(), dst_lens.data());
    }
    Array read_box(std::string_view name, const Shape &start, const Shape &shape) const {
        return detail::make<Array>(ndpress_reader_read_box, handle(), name.data(), name.size(), start.data(),
                                   shape.data(), rank_of(start, shape));
    }
    void read_box_into(std::string_view name, const Shape &start, const Shape &shape, Order order, void *dst,
                       std::size_t dst_len) const {
        detail::check(ndpress_reader_read_box_into, handle(), name.data(), name.size(), start.data(), shape.data(),
                      rank_of(start, shape), detail::code(order), dst, dst_len);
    }
    Array read_slice(std::string_view name, const std::vector<Slice> &slices) const {
        Shape starts, counts, steps;
        for (const Slice &slice : slices) {
            starts.push_back(slice.start);
            counts.push_back(slice.count);
            steps.push_back(slice.step);
        }
        return detail::make<Array>(ndpress_reader_read_slice, handle(), name.data(), name.size(), starts.data(),
                                   counts.data(), steps.data(), slices.size());
    }
    Bytes read_member(std::string_view path) const {
        return detail::make<Bytes>(ndpress_reader_read_member, handle(), path.data(), path.size());
    }
    void verify() const { detail::check(ndpress_reader_verify, handle()); }

    bool is_primary(std::size_t index) const noexcept { return ndpress_reader_is_primary(handle(), index); }
    std::string unique_name(std::size_t index) const {
        return detail::make<Bytes>(ndpress_reader_unique_name, handle(), index).str();
    }
    std::uint64_t parameter_count() const noexcept { return ndpress_reader_parameter_count(handle()); }
    std::vector<TypeTotal> totals() const {
        std::vector<TypeTotal> totals;
        while (const auto *total = ndpress_reader_total(handle(), totals.size())) totals.emplace_back(*total);
        return totals;
    }
    Statistics statistics(std::string_view name) const {
        return detail::fill<Statistics>(ndpress_reader_statistics, handle(), name.data(), name.size());
    }
    void check_shards() const { detail::check(ndpress_reader_check_shards, handle()); }
    std::optional<std::string> state() const {
        const auto json = detail::make<Bytes>(ndpress_reader_state, handle());
        return json.handle() ? std::optional<std::string>(json.str()) : std::nullopt;
    }

private:
    static std::size_t rank_of(const Shape &start, const Shape &shape) {
        if (start.size() == shape.size()) return shape.size();
        throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "`start` and `shape` have different ranks");
    }
};

// Only `finish` completes the file; the destructor never does.
class Writer : public detail::Handle<ndpress_writer, ndpress_writer_free> {
public:
    using Handle::Handle;
    // A writer to configure and then open.
    explicit Writer(const Context &context = Context::global())
        : Handle(detail::ask<ndpress_writer *>(ndpress_writer_new, context.handle())) {}
    // An open writer with the default options.
    explicit Writer(const std::filesystem::path &path, const Context &context = Context::global()) : Writer(context) {
        open_path(path);
    }

    void set(const std::string &key, const std::string &value) {
        detail::check(ndpress_writer_set, handle(), detail::c_str(key), detail::c_str(value));
    }
    template <class Number, detail::if_number<Number> = 0>
    void set(const std::string &key, Number value) {
        set(key, detail::option_text(value));
    }
    void add_base(const Reader &base) { detail::check(ndpress_writer_add_base, handle(), base.handle()); }
    void set_progress(ProgressFunction progress) {
        detail::check_lending(std::move(progress), ndpress_writer_set_progress, handle(), detail::report_progress);
    }

    void open_path(const std::filesystem::path &path) {
        detail::check(ndpress_writer_open_path, handle(), detail::c_str(detail::path_text(path)));
    }
    void open_memory() { detail::check(ndpress_writer_open_memory, handle()); }
    void open_stream(WriteFunction write) {
        detail::check_lending(std::move(write), ndpress_writer_open_stream, handle(), detail::call_write);
    }

    void use_codec(const Codec &codec) { detail::check(ndpress_writer_use_codec, handle(), codec.handle()); }
    // Goes back to storing without loss.
    void use_codec(std::nullptr_t) { detail::check(ndpress_writer_use_codec, handle(), nullptr); }
    void use_tile(const Shape &shape) { detail::check(ndpress_writer_use_tile, handle(), shape.data(), shape.size()); }
    bool contains(std::string_view name) const {
        return detail::ask<bool>(ndpress_writer_contains, handle(), name.data(), name.size());
    }

    void write_metadata(std::string_view key, std::string_view value) {
        detail::check(ndpress_writer_write_metadata, handle(), key.data(), key.size(), value.data(), value.size());
    }
    void write_state(std::string_view json) {
        detail::check(ndpress_writer_write_state, handle(), json.data(), json.size());
    }
    void write(std::string_view name, const Array &array) {
        detail::check(ndpress_writer_write, handle(), name.data(), name.size(), array.handle());
    }
    void write_many(const std::vector<std::pair<std::string, std::reference_wrapper<const Array>>> &tensors) {
        detail::Names list;
        std::vector<const ndpress_array *> arrays;
        for (const auto &[name, array] : tensors) {
            list.add(name);
            arrays.push_back(array.get().handle());
        }
        detail::check(ndpress_writer_write_many, handle(), list.texts.data(), list.lens.data(), arrays.size(),
                      arrays.data());
    }
    void begin(std::string_view name, DType dtype, const Shape &shape, Order order = Order::C) {
        detail::check(ndpress_writer_begin, handle(), name.data(), name.size(), detail::code(dtype), shape.data(),
                      shape.size(), detail::code(order));
    }
    void write_piece(const void *src, std::size_t src_len) {
        detail::check(ndpress_writer_write_piece, handle(), src, src_len);
    }
    void end() { detail::check(ndpress_writer_end, handle()); }
    void flush() { detail::check(ndpress_writer_flush, handle()); }
    void finish() { detail::check(ndpress_writer_finish, handle()); }
    Bytes take_bytes() { return detail::make<Bytes>(ndpress_writer_take_bytes, handle()); }
};

}  // namespace ndpress

#endif
