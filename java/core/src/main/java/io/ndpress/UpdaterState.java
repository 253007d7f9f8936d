package io.ndpress;

/**
 * What an optimizer remembers about the variable of its name, such as Adam's {@code M} and {@code V}. The fields
 * {@code keys} and {@code arrays} are lists of one length.
 */
public final class UpdaterState extends GraphItem {
    UpdaterState(long id) {
        super(id);
    }

    /** A state without arrays, for the variable of that name. */
    public static UpdaterState of(String name) {
        Loader.load();
        return new UpdaterState(Native.updaterStateNew(name));
    }

    @Override
    public UpdaterState with(String key, Object value) {
        return new UpdaterState(changed(key, value));
    }
}
