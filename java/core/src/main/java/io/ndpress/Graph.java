package io.ndpress;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongFunction;

/**
 * A SameDiff graph, to inspect, edit, build and save. ndpress does not run it. Items may be added in any order; that
 * the names in them refer to something is checked on saving.
 */
public final class Graph implements AutoCloseable {
    private static final int VARIABLES = 0;
    private static final int NODES = 1;
    private static final int UPDATER_STATES = 2;

    final Handle handle;

    Graph(long id) {
        handle = new Handle(id);
    }

    /** The variables as they are now, in the file's order. */
    public List<Variable> variables() {
        return items(VARIABLES, Variable::new);
    }

    /** The nodes as they are now, in the file's order. */
    public List<Node> nodes() {
        return items(NODES, Node::new);
    }

    /** The optimizer's state as it is now. */
    public List<UpdaterState> updaterStates() {
        return items(UPDATER_STATES, UpdaterState::new);
    }

    /** The variable of that name. */
    public Variable variable(String name) {
        return new Variable(Native.graphItem(handle, VARIABLES, name));
    }

    /** The node of that name. */
    public Node node(String name) {
        return new Node(Native.graphItem(handle, NODES, name));
    }

    /** The optimizer's state for the variable of that name. */
    public UpdaterState updaterState(String name) {
        return new UpdaterState(Native.graphItem(handle, UPDATER_STATES, name));
    }

    /** Appends an item, whose name must be new, and returns the graph. */
    public Graph add(GraphItem item) {
        Native.graphAdd(handle, item.handle);
        return this;
    }

    /** Swaps the item of that name and of {@code item}'s class for {@code item}, and returns the graph. */
    public Graph replace(String name, GraphItem item) {
        Native.graphReplace(handle, name, item.handle);
        return this;
    }

    /** Takes out the item of {@code item}'s name and class, and returns the graph. */
    public Graph remove(GraphItem item) {
        Native.graphRemove(handle, item.handle);
        return this;
    }

    /** Renames a variable wherever the graph refers to it, except in {@code training_config}. Returns the graph. */
    public Graph renameVariable(String name, String newName) {
        Native.graphRenameVariable(handle, name, newName);
        return this;
    }

    /** The keys of the graph's own fields, such as {@code placeholders} and {@code loss_variables}. */
    public List<String> keys() {
        return new Wire(Native.graphKeys(handle)).list(Wire::text);
    }

    /** The value of a field, in the forms that {@link GraphItem} describes. */
    public Object get(String key) {
        return Values.read(new Wire(Native.graphGet(handle, key)));
    }

    /** Changes a field, and returns the graph. */
    public Graph set(String key, Object value) {
        Native.graphSet(handle, key, Values.write(value));
        return this;
    }

    /** Checks the graph, and fills in what saving would: ids, and the types of outputs. Returns the graph. */
    public Graph complete() {
        Native.graphComplete(handle);
        return this;
    }

    /**
     * One for each op that ND4J does not know: a misspelling, or an op of your own. Such a graph is saved all the same,
     * and these then go to the {@link System.Logger} named {@code io.ndpress}.
     */
    public List<String> warnings() {
        return new Wire(Native.graphWarnings(handle)).list(Wire::text);
    }

    /** Whether the fields and the items are equal. {@link #equals} only tells whether two objects are the same. */
    public boolean contentEquals(Graph other) {
        return Native.graphEquals(handle, other.handle);
    }

    /** The bytes of the graph's file. A graph in the 2018 schema is refused. */
    public byte[] toBytes() {
        byte[] bytes = Native.graphToBytes(handle);
        logWarnings();
        return bytes;
    }

    /** Saves what {@link #toBytes()} gives. The file appears whole or not at all, and replaces any other. */
    public void save(Path path) throws IOException {
        Native.graphSave(handle, NativePath.bytesOf(path));
        logWarnings();
    }

    /** Releases the graph. Its items stay valid, and keep their arrays until they are garbage collected. */
    @Override
    public void close() {
        handle.close();
    }

    private void logWarnings() {
        warnings().forEach(warning -> System.getLogger("io.ndpress").log(System.Logger.Level.WARNING, warning));
    }

    private <T> List<T> items(int kind, LongFunction<T> item) {
        return new Wire(Native.graphItems(handle, kind)).list(wire -> item.apply(wire.number()));
    }
}
