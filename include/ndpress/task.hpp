// Part of ndpress.hpp: what the command does to files.
#ifndef NDPRESS_TASK_HPP
#define NDPRESS_TASK_HPP

#include "file.hpp"

namespace ndpress {

namespace detail {

template <class T>
using if_path = std::enable_if_t<std::is_convertible_v<const T &, std::filesystem::path>, int>;

// A copy of a list of pointers to C's structs or strings.
template <class T, class Item>
std::vector<T> copies(const Item *const *items, std::size_t count) {
    std::vector<T> list;
    list.reserve(count);
    for (std::size_t i = 0; i < count; i++) list.emplace_back(items[i]);
    return list;
}

}  // namespace detail

// What a task reads. A path converts to it. Memory is not copied.
class Input {
public:
    template <class Path, detail::if_path<Path> = 0>
    Input(const Path &path) : path_(detail::path_text(path)) {}

    static Input memory(const void *data, std::size_t data_len) {
        Input input;
        input.data_ = data_len == 0 ? "" : data;
        input.len_ = data_len;
        return input;
    }
    static Input stream(ReadFunction read) {
        Input input;
        input.read_ = std::move(read);
        return input;
    }
    static Input positioned(std::uint64_t len, ReadAtFunction read_at) {
        Input input;
        input.read_at_ = std::move(read_at);
        input.len_ = len;
        return input;
    }
    static Input remote(std::uint64_t len, FetchFunction fetch) {
        Input input;
        input.fetch_ = std::move(fetch);
        input.len_ = len;
        return input;
    }

    // It is valid for as long as this lives, and is not moved.
    ndpress_input c_struct() {
        ndpress_input input{};
        input.struct_size = sizeof input;
        input.data = data_;
        input.len = len_;
        if (path_) input.path = detail::c_str(*path_);
        if (read_) {
            input.read = detail::call_read;
            input.user = &read_;
        }
        if (read_at_) {
            input.read_at = detail::call_read_at;
            input.user = &read_at_;
        }
        if (fetch_) {
            input.fetch = detail::call_fetch;
            input.user = &fetch_;
        }
        return input;
    }

private:
    Input() = default;

    std::optional<std::string> path_;
    const void *data_ = nullptr;
    std::uint64_t len_ = 0;
    ReadFunction read_;
    ReadAtFunction read_at_;
    FetchFunction fetch_;
};

// What a task writes. A path converts to it.
class Output {
public:
    template <class Path, detail::if_path<Path> = 0>
    Output(const Path &path) : path_(detail::path_text(path)) {}

    // The file arrives as the report's `output`.
    static Output memory() {
        Output output;
        output.in_memory_ = true;
        return output;
    }
    static Output stream(WriteFunction write) {
        Output output;
        output.write_ = std::move(write);
        return output;
    }

    // It is valid for as long as this lives, and is not moved. A file in memory goes to `*bytes`.
    ndpress_output c_struct(ndpress_bytes **bytes) {
        ndpress_output output{};
        output.struct_size = sizeof output;
        if (path_) output.path = detail::c_str(*path_);
        if (in_memory_) output.bytes = bytes;
        if (write_) {
            output.write = detail::call_write;
            output.user = &write_;
        }
        return output;
    }

private:
    Output() = default;

    std::optional<std::string> path_;
    bool in_memory_ = false;
    WriteFunction write_;
};

// A copy of `ndpress_tensor_report`.
struct TensorReport {
    explicit TensorReport(const ndpress_tensor_report *tensor)
        : info(*tensor->info), loss(*tensor->loss), is_rounded(tensor->is_rounded) {}

    TensorInfo info;
    Loss loss;
    bool is_rounded;
};

// A copy of `ndpress_report`.
struct Report {
    explicit Report(const ndpress_report &report)
        : input_len(report.input_len), output_len(report.output_len), input_format(report.input_format),
          removed_input(report.removed_input), loss(*report.loss),
          tensors(detail::copies<TensorReport>(report.tensors, report.tensor_count)),
          warnings(detail::copies<std::string>(report.warnings, report.warning_count)),
          damage(detail::copies<Error>(report.damage, report.damage_count)),
          bases(detail::copies<BaseUse>(report.bases, report.base_count)), shared_len(report.shared_len) {}

    std::uint64_t input_len, output_len;
    std::string input_format;
    bool removed_input;
    Loss loss;
    std::vector<TensorReport> tensors;
    std::vector<std::string> warnings;
    std::vector<Error> damage;
    std::vector<BaseUse> bases;
    std::uint64_t shared_len;
    // The file, if it went to `Output::memory()`.
    std::optional<Bytes> output;
};

enum class Change : ndpress_change {
    Added = NDPRESS_CHANGE_ADDED,
    Removed = NDPRESS_CHANGE_REMOVED,
    Changed = NDPRESS_CHANGE_CHANGED,
};

// A copy of `ndpress_tensor_diff`.
struct TensorDiff {
    explicit TensorDiff(const ndpress_tensor_diff *tensor)
        : name(tensor->name, tensor->name_len), change(Change{tensor->change}),
          changed_elements(tensor->changed_elements), loss(*tensor->loss) {
        if (tensor->first) first.emplace(*tensor->first);
        if (tensor->second) second.emplace(*tensor->second);
    }

    std::string name;
    Change change;
    std::optional<TensorInfo> first, second;
    std::int64_t changed_elements;
    Loss loss;
};

// A copy of `ndpress_diff`.
struct Diff {
    explicit Diff(const ndpress_diff &diff)
        : tensors(detail::copies<TensorDiff>(diff.tensors, diff.tensor_count)), unchanged(diff.unchanged),
          warnings(detail::copies<std::string>(diff.warnings, diff.warning_count)) {}

    std::vector<TensorDiff> tensors;
    std::size_t unchanged;
    std::vector<std::string> warnings;
};

class Task : public detail::Handle<ndpress_task, ndpress_task_free> {
public:
    using Handle::Handle;
    explicit Task(const Context &context = Context::global())
        : Handle(detail::ask<ndpress_task *>(ndpress_task_new, context.handle())) {}

    Task &set(const std::string &key, const std::string &value) {
        detail::check(ndpress_task_set, handle(), detail::c_str(key), detail::c_str(value));
        return *this;
    }
    template <class Number, detail::if_number<Number> = 0>
    Task &set(const std::string &key, Number value) {
        return set(key, detail::option_text(value));
    }
    Task &use_codec(const Codec &codec) {
        detail::check(ndpress_task_use_codec, handle(), codec.handle());
        return *this;
    }
    Task &add_rule(const std::string &glob, const Codec &codec) {
        detail::check(ndpress_task_add_rule, handle(), detail::c_str(glob), codec.handle());
        return *this;
    }
    Task &add_base(const Reader &base) {
        detail::check(ndpress_task_add_base, handle(), base.handle());
        return *this;
    }
    Task &add_onto(const Reader &base) {
        detail::check(ndpress_task_add_onto, handle(), base.handle());
        return *this;
    }
    Task &protect(const std::filesystem::path &path) {
        detail::check(ndpress_task_protect, handle(), detail::c_str(detail::path_text(path)));
        return *this;
    }
    Task &set_progress(ProgressFunction progress) {
        detail::check_lending(std::move(progress), ndpress_task_set_progress, handle(), detail::report_progress);
        return *this;
    }

    Report compress(Input input, Output output) const { return run(ndpress_task_compress, input, output); }
    Report decompress(Input input, Output output) const { return run(ndpress_task_decompress, input, output); }
    Report convert(Input input, Output output) const { return run(ndpress_task_convert, input, output); }
    Report rebase(Input input, Output output) const { return run(ndpress_task_rebase, input, output); }
    Report verify(Input input) const {
        const ndpress_input from = input.c_struct();
        return Report(*detail::make<OwnedReport>(ndpress_task_verify, handle(), &from).handle());
    }
    Diff diff(Input first, Input second) const {
        const ndpress_input from = first.c_struct(), to = second.c_struct();
        return Diff(*detail::make<OwnedDiff>(ndpress_task_diff, handle(), &from, &to).handle());
    }

private:
    using OwnedDiff = detail::Handle<ndpress_diff, ndpress_diff_free>;
    using OwnedReport = detail::Handle<ndpress_report, ndpress_report_free>;

    template <class Function>
    Report run(Function function, Input &input, Output &output) const {
        ndpress_bytes *bytes = nullptr;
        const ndpress_input from = input.c_struct();
        const ndpress_output to = output.c_struct(&bytes);
        const auto owned = detail::make<OwnedReport>(function, handle(), &from, &to);
        Bytes file(bytes);
        Report report(*owned.handle());
        if (bytes) report.output = std::move(file);
        return report;
    }
};

inline void abandon_outputs() noexcept { ndpress_abandon_outputs(); }

}  // namespace ndpress

#endif
