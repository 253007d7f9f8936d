package io.ndpress.spark;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Ways round two places where Hadoop takes what comes before a colon in a file's name for a URI's scheme. */
final class HadoopFiles {
    private HadoopFiles() {}

    static Path child(Path folder, String name) {
        return new Path(folder, new Path(null, null, name));
    }

    /** The path's file system without the {@code .crc} files that the local one keeps beside each file. */
    static FileSystem withoutChecksums(Path path, Configuration hadoop) throws IOException {
        FileSystem files = path.getFileSystem(hadoop);
        return files instanceof ChecksumFileSystem ? ((ChecksumFileSystem) files).getRawFileSystem() : files;
    }

    /** The file system to read a file through. One with a colon in its name cannot have a {@code .crc} file. */
    static FileSystem forReading(Path file, Configuration hadoop) throws IOException {
        return file.getName().contains(":") ? withoutChecksums(file, hadoop) : file.getFileSystem(hadoop);
    }
}
