package io.ndpress;

/** The order in which dense elements lie. */
public enum Order {
    /** Row-major: the last index moves fastest. */
    C('c'),
    /** Column-major: the first index moves fastest. */
    F('f');

    final char letter;

    Order(char letter) {
        this.letter = letter;
    }
}
