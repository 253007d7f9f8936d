// Part of ndpress.hpp: SameDiff graphs.
#ifndef NDPRESS_GRAPH_HPP
#define NDPRESS_GRAPH_HPP

#include <algorithm>
#include <initializer_list>

#include "file.hpp"

namespace ndpress {

enum class ValueKind : ndpress_value_kind {
    Null = NDPRESS_VALUE_NULL,
    Bool = NDPRESS_VALUE_BOOL,
    Int = NDPRESS_VALUE_INT,
    Long = NDPRESS_VALUE_LONG,
    Double = NDPRESS_VALUE_DOUBLE,
    String = NDPRESS_VALUE_STRING,
    Array = NDPRESS_VALUE_ARRAY,
};

enum class ItemKind : ndpress_item_kind {
    Variable = NDPRESS_ITEM_VARIABLE,
    Node = NDPRESS_ITEM_NODE,
    UpdaterState = NDPRESS_ITEM_UPDATER_STATE,
};

enum class FlatEnum : ndpress_flat_enum {
    DType = NDPRESS_FLAT_DTYPE,
    OpType = NDPRESS_FLAT_OP_TYPE,
    VariableType = NDPRESS_FLAT_VARIABLE_TYPE,
    ByteOrder = NDPRESS_FLAT_BYTE_ORDER,
};

// The value of a field or a property. A bool, an integer, a float, a string and an array convert to one.
class Value : public detail::Handle<ndpress_value, ndpress_value_free> {
public:
    using Handle::Handle;
    Value() : Value(detail::make<Value>(ndpress_value_from_numbers, NDPRESS_VALUE_NULL, nullptr, 0u, nullptr, 0u)) {}
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
    Value(T number) : Value(block(std::vector<T>{number}, {})) {}
    Value(std::string_view text) : Value(block(std::vector<std::string_view>{text}, {})) {}
    Value(const std::string &text) : Value(std::string_view(text)) {}
    // As in C, NULL is the null value.
    Value(std::nullptr_t) : Value() {}
    Value(const char *text) : Value(text ? Value(std::string_view(text)) : Value()) {}
    Value(const Array &array) : Value(from_arrays({array}, {})) {}

    // Numbers or strings in row-major order. Types of up to 31 bits and a sign are stored as int.
    template <class T>
    static Value block(const std::vector<T> &values, const Shape &shape) {
        if constexpr (std::is_arithmetic_v<T>) {
            using Stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, decltype(widen(T{}))>;
            const std::vector<Stored> stored(values.begin(), values.end());
            if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(std::int64_t)) {
                for (const std::int64_t number : stored) {
                    if (number < 0) throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "a number does not fit in a long");
                }
            }
            return detail::make<Value>(ndpress_value_from_numbers, detail::code(kind_of(widen(T{}))), shape.data(),
                                       shape.size(), stored.data(), stored.size());
        } else {
            std::vector<const char *> strings;
            std::vector<std::size_t> lens;
            for (const std::string_view text : values) strings.push_back(text.data()), lens.push_back(text.size());
            return detail::make<Value>(ndpress_value_from_strings, shape.data(), shape.size(), strings.data(),
                                       lens.data(), strings.size());
        }
    }
    template <class T>
    static Value list(const std::vector<T> &values) {
        return block(values, {static_cast<std::int64_t>(values.size())});
    }
    template <class T>
    static Value list(std::initializer_list<T> values) {
        return list(std::vector<T>(values));
    }
    static Value from_arrays(const Arrays &arrays, const Shape &shape) {
        return detail::make<Value>(ndpress_value_from_arrays, shape.data(), shape.size(),
                                   detail::handles(arrays).data(), arrays.size());
    }

    ValueKind kind() const noexcept { return ValueKind{ndpress_value_kind_of(handle())}; }
    std::size_t count() const noexcept { return ndpress_value_count(handle()); }
    Shape shape() const {
        const std::int64_t *sizes = ndpress_value_shape(handle());
        return Shape(sizes, sizes + ndpress_value_rank(handle()));
    }
    // T is the value's own type: bool, std::int32_t, std::int64_t, double or std::string.
    template <class T>
    std::vector<T> to_vector() const {
        if (count() > 0 && kind() != kind_of(T{})) {
            throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "the value has elements of another kind");
        }
        std::vector<T> values(count());
        if constexpr (std::is_arithmetic_v<T>) {
            const void *numbers = ndpress_value_numbers(handle(), detail::code(kind()));
            std::copy_n(static_cast<const T *>(numbers), values.size(), values.begin());
        } else {
            for (std::size_t index = 0, len = 0; index < values.size(); index++) {
                const char *text = ndpress_value_string(handle(), index, &len);
                values[index].assign(text, len);
            }
        }
        return values;
    }
    template <class T>
    T to_one() const {
        if (count() != 1) throw Error(NDPRESS_ERR_INVALID_ARGUMENT, "the value does not have exactly one element");
        return to_vector<T>()[0];
    }
    Array array(std::size_t index = 0) const { return detail::make<Array>(ndpress_value_array, handle(), index); }

    bool operator==(const Value &other) const noexcept { return ndpress_value_equals(handle(), other.handle()); }
    bool operator!=(const Value &other) const noexcept { return !(*this == other); }

private:
    template <class T>
    static constexpr auto widen(T number) {
        if constexpr (std::is_same_v<T, bool>) {
            return number;
        } else if constexpr (std::is_floating_point_v<T>) {
            return static_cast<double>(number);
        } else if constexpr (sizeof(T) < 4 || (sizeof(T) == 4 && std::is_signed_v<T>)) {
            return static_cast<std::int32_t>(number);
        } else {
            return static_cast<std::int64_t>(number);
        }
    }
    template <class T>
    static constexpr ValueKind kind_of(const T &) {
        if constexpr (std::is_same_v<T, bool>) {
            return ValueKind::Bool;
        } else if constexpr (std::is_same_v<T, std::int32_t>) {
            return ValueKind::Int;
        } else if constexpr (std::is_same_v<T, std::int64_t>) {
            return ValueKind::Long;
        } else if constexpr (std::is_same_v<T, double>) {
            return ValueKind::Double;
        } else {
            static_assert(std::is_same_v<T, std::string>, "a value holds no elements of type T");
            return ValueKind::String;
        }
    }
};

// A variable, a node or an updater state.
class Item : public detail::Handle<ndpress_item, ndpress_item_free> {
public:
    using Handle::Handle;

    static Item variable(std::string_view name, const std::string &variable_type, DType dtype) {
        return detail::make<Item>(ndpress_item_new_variable, name.data(), name.size(), detail::c_str(variable_type),
                                  detail::code(dtype), nullptr);
    }
    static Item variable(std::string_view name, const std::string &variable_type, const Array &array) {
        return variable(name, variable_type, array.dtype()).set("array", array);
    }
    // An empty `op_type` is told from the op's name.
    static Item node(std::string_view name, const std::string &op_name, const std::string &op_type = "") {
        return detail::make<Item>(ndpress_item_new_node, name.data(), name.size(), detail::c_str(op_name),
                                  op_type.empty() ? nullptr : detail::c_str(op_type));
    }
    static Item updater_state(std::string_view name) {
        return detail::make<Item>(ndpress_item_new_updater_state, name.data(), name.size());
    }

    ItemKind kind() const noexcept { return ItemKind{ndpress_item_kind_of(handle())}; }
    std::vector<std::string> keys() const {
        return detail::make<Value>(ndpress_item_keys, handle()).to_vector<std::string>();
    }
    Value get(const std::string &key) const {
        return detail::make<Value>(ndpress_item_get, handle(), detail::c_str(key));
    }
    Item &set(const std::string &key, const Value &value) & {
        detail::check(ndpress_item_set, handle(), detail::c_str(key), value.handle());
        return *this;
    }
    Item set(const std::string &key, const Value &value) && { return std::move(set(key, value)); }

    bool operator==(const Item &other) const noexcept { return ndpress_item_equals(handle(), other.handle()); }
    bool operator!=(const Item &other) const noexcept { return !(*this == other); }
};

class Graph : public detail::Handle<ndpress_graph, ndpress_graph_free> {
public:
    using Handle::Handle;
    Graph() : Handle(detail::ask<ndpress_graph *>(ndpress_graph_new)) {}

    static Graph load(const std::filesystem::path &path, const Context &context = Context::global()) {
        return detail::make<Graph>(ndpress_graph_load, context.handle(), detail::c_str(detail::path_text(path)));
    }
    static Graph from_bytes(const void *src, std::size_t src_len, const Context &context = Context::global()) {
        return detail::make<Graph>(ndpress_graph_from_bytes, context.handle(), src, src_len);
    }
    static Graph from_reader(const Reader &reader) {
        return detail::make<Graph>(ndpress_graph_from_reader, reader.handle());
    }
    void save(const std::filesystem::path &path) const {
        detail::check(ndpress_graph_save, handle(), detail::c_str(detail::path_text(path)));
    }
    Bytes to_bytes() const { return detail::make<Bytes>(ndpress_graph_to_bytes, handle()); }
    void complete() { detail::check(ndpress_graph_complete, handle()); }
    std::vector<std::string> warnings() const {
        return detail::make<Value>(ndpress_graph_warnings, handle()).to_vector<std::string>();
    }

    std::vector<std::string> keys() const {
        return detail::make<Value>(ndpress_graph_keys, handle()).to_vector<std::string>();
    }
    Value get(const std::string &key) const {
        return detail::make<Value>(ndpress_graph_get, handle(), detail::c_str(key));
    }
    void set(const std::string &key, const Value &value) {
        detail::check(ndpress_graph_set, handle(), detail::c_str(key), value.handle());
    }

    std::size_t item_count(ItemKind kind) const noexcept {
        return ndpress_graph_item_count(handle(), detail::code(kind));
    }
    Item item(ItemKind kind, std::size_t index) const {
        return detail::make<Item>(ndpress_graph_item, handle(), detail::code(kind), index);
    }
    Item item(ItemKind kind, std::string_view name) const { return item(kind, find(kind, name)); }
    std::size_t find(ItemKind kind, std::string_view name) const {
        return detail::ask<std::size_t>(ndpress_graph_find, handle(), detail::code(kind), name.data(), name.size());
    }
    void add(const Item &item) { detail::check(ndpress_graph_add, handle(), item.handle()); }
    void replace(std::string_view name, const Item &item) {
        detail::check(ndpress_graph_replace, handle(), name.data(), name.size(), item.handle());
    }
    void remove(ItemKind kind, std::string_view name) {
        detail::check(ndpress_graph_remove, handle(), detail::code(kind), name.data(), name.size());
    }
    void rename_variable(std::string_view name, std::string_view new_name) {
        detail::check(ndpress_graph_rename_variable, handle(), name.data(), name.size(), new_name.data(),
                      new_name.size());
    }

    Bytes node_to_flat(const Item &node) const {
        return detail::make<Bytes>(ndpress_graph_node_to_flat, handle(), node.handle());
    }
    Item node_from_flat(const void *src, std::size_t src_len, const Context &context = Context::global()) const {
        return detail::make<Item>(ndpress_graph_node_from_flat, context.handle(), handle(), src, src_len);
    }
    Item clone_node(const Item &node) const {
        return detail::make<Item>(ndpress_graph_clone_node, handle(), node.handle(), nullptr, nullptr);
    }
    Item clone_node(const Item &node, const Value &names, const Value &numbers) const {
        return detail::make<Item>(ndpress_graph_clone_node, handle(), node.handle(), names.handle(), numbers.handle());
    }

    bool operator==(const Graph &other) const noexcept { return ndpress_graph_equals(handle(), other.handle()); }
    bool operator!=(const Graph &other) const noexcept { return !(*this == other); }
};

inline std::int8_t flat_code(FlatEnum enumeration, const std::string &name) {
    return detail::ask<std::int8_t>(ndpress_flat_code, detail::code(enumeration), detail::c_str(name));
}
inline std::string flat_name(FlatEnum enumeration, std::int8_t code) {
    return detail::make<Bytes>(ndpress_flat_name, detail::code(enumeration), code).str();
}
inline std::int64_t flat_op_number(const std::string &op_name, const std::string &op_type = "") {
    return detail::ask<std::int64_t>(ndpress_flat_op_number, detail::c_str(op_name),
                                     op_type.empty() ? nullptr : detail::c_str(op_type));
}

inline Bytes property_to_flat(std::string_view name, const Value &value) {
    return detail::make<Bytes>(ndpress_property_to_flat, name.data(), name.size(), value.handle());
}
inline std::pair<std::string, Value> property_from_flat(const void *src, std::size_t src_len,
                                                        const Context &context = Context::global()) {
    ndpress_bytes *name = nullptr;
    Value value = detail::make<Value>(ndpress_property_from_flat, context.handle(), src, src_len, &name);
    return {Bytes(name).str(), std::move(value)};
}

}  // namespace ndpress

#endif
