// The driver for Java. __init__.py describes the protocol.
//
// Between cases, the solution's static fields and all that they refer to get their first values
// back, so its compiled code stays warm. Where that cannot be done, each case loads the classes anew.
// Neither resets the JDK's own state, so the driver takes only a solution that cannot change any.

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

public final class GridproofDriver {
    private static final int ANSWERS_OFFSET = 1 << 18, MOST_SAVED_VALUES = 1 << 20;
    // A class file holds the name of every class and method that it uses.
    private static final Pattern REACHES_FURTHER = Pattern.compile(
            "java/(?!lang/|util/|math/|awt/(Point|geom)|io/(Print|Buffered|Input|Output|IOEx|Serial|String))"
            + "|java/lang/(reflect|management|Runtime(?!Ex)|Process|ClassLoader|\\w*ThreadLocal)"
            + "|java/util/(concurrent/(?!atomic)|prefs|logging|Locale|TimeZone|Timer)|javax/|jdk/|sun/"
            + "|setProperty|getProperties|clearProperty|setIn\\b|setOut\\b|setErr\\b|currentThread|setDefault");
    private static final Pattern READS_THE_CLOCK = Pattern.compile("nanoTime|currentTimeMillis|java/util/(Date|Calendar)");

    private static final ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    private static final List<String> classNames = new ArrayList<>();
    private static boolean canRestore = true;
    private static ByteBuffer file;
    private static byte[] narrowed = {};

    /** One loading of the solution's classes. */
    private static final class Loaded {
        final Class<?> solution = Main.load();
        final Constructor<?> constructor = Main.constructor(solution);
        final Method method = Main.method(solution);
        final List<Restorer> restorers = new ArrayList<>();
        final Map<Object, Object> seen = new IdentityHashMap<>();
        int savedValues;

        Loaded() throws Exception {
            try {
                for (String name : canRestore ? classNames : List.<String>of())
                    saveFields(Class.forName(name, true, solution.getClassLoader()), null);
            } catch (RuntimeException tooLargeOrInaccessible) {
                canRestore = false;
            }
        }

        /** With a null `object`, those are the static fields. */
        void saveFields(Class<?> type, Object object) throws Exception {
            for (Field field : type.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) != (object == null)) continue;
                field.setAccessible(true);
                Object value = field.get(object);
                if (!Modifier.isFinal(field.getModifiers())) restorers.add(() -> field.set(object, value));
                save(value);
            }
        }

        void save(Object value) throws Exception {
            if (value == null || value instanceof String || value instanceof Boolean || value instanceof Character) return;
            if (value instanceof Number && value.getClass().getName().matches("java.(lang|math).*")) return;
            if (seen.put(value, value) != null) return;
            int length = value.getClass().isArray() ? Array.getLength(value) : 0;
            if ((savedValues += 100 + length) > MOST_SAVED_VALUES) throw new IllegalStateException();
            if (value.getClass().isArray()) {
                Object copy = Array.newInstance(value.getClass().getComponentType(), length);
                System.arraycopy(value, 0, copy, 0, length);
                restorers.add(() -> System.arraycopy(copy, 0, value, 0, length));
                if (value instanceof Object[]) for (Object item : (Object[]) value) save(item);
            }
            for (Class<?> type = value.getClass(); type != null; type = type.getSuperclass()) saveFields(type, value);
        }
    }

    private interface Restorer {
        void restore() throws Exception;
    }

    private static Loaded loaded;

    public static void main(String[] words) {
        try {
            inspectClasses(Path.of(words[0]));
            serve();
        } catch (Throwable givingUp) {
            givingUp.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }

    private static void inspectClasses(Path folder) throws Exception {
        for (Path path : Files.walk(folder).filter(Files::isRegularFile).toArray(Path[]::new)) {
            String name = folder.relativize(path).toString().replace('/', '.').replaceFirst(".class$", "");
            if (name.matches("(Main|GridproofDriver)(\\$.*)?")) continue;
            String code = Files.readString(path, StandardCharsets.ISO_8859_1);
            if (REACHES_FURTHER.matcher(code).find()) throw new IllegalStateException(name + " cannot be reset.");
            // The result of an initialiser may depend on when it runs, so some must run for each case.
            if (code.contains("<clinit>") && (!name.equals(Main.CLASS) || READS_THE_CLOCK.matcher(code).find()))
                canRestore = false;
            classNames.add(name);
        }
    }

    private static void serve() throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        FileOutputStream replies = new FileOutputStream(FileDescriptor.out);
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(System.err);
        FileChannel channel = new RandomAccessFile("/dev/fd/3", "rw").getChannel();
        file = channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size()).order(ByteOrder.nativeOrder());
        for (String line; (line = requests.readLine()) != null;) {
            answer(line.split(" "));
            replies.write('.');
        }
    }

    private static void answer(String[] request) throws Exception {
        long deadline = System.nanoTime() + Long.parseLong(request[0]), now = clock.getCurrentThreadCpuTime();
        int answered = 0, threads = Thread.activeCount(), last = Main.PARAMETERS - 1;
        file.position(ANSWERS_OFFSET);
        for (int at = 1; at < request.length; at += 1 + Main.PARAMETERS) {
            String[] first = Arrays.copyOfRange(request, at + 1, at + 1 + Main.PARAMETERS);
            Object[] arguments = null;
            for (int count = Integer.parseInt(request[at]); count > 0; count--) {
                reset();
                if (arguments == null) arguments = Main.arguments(loaded.method, first);
                else arguments[last] = next(arguments[last]);
                int start = file.position(), record = 8 + 24 * answered;
                int numberBytes = write(loaded.method.invoke(loaded.constructor.newInstance(), arguments));
                if (Thread.activeCount() != threads) throw new IllegalStateException("A thread lives on.");
                long began = now;
                now = clock.getCurrentThreadCpuTime();
                file.putLong(record, numberBytes).putLong(record + 8, file.position() - start);
                file.putLong(record + 16, now - began);
                file.putLong(0, ++answered).position((file.position() + 7) & -8);
                if (System.nanoTime() > deadline || file.position() > file.remaining()) return;
            }
        }
    }

    private static void reset() throws Exception {
        if (loaded != null && canRestore) {
            for (Restorer restorer : loaded.restorers) restorer.restore();
        } else {
            loaded = null;  // The heap need not hold two copies of the statics.
            loaded = new Loaded();
        }
    }

    private static Object next(Object value) {
        if (value instanceof Integer) return Math.addExact((Integer) value, 1);
        if (value instanceof Long) return Math.addExact((Long) value, 1);
        return ((BigInteger) value).add(BigInteger.ONE);
    }

    /** Writes in the narrowest type that holds every number, and returns that type's size. */
    private static int write(Object answer) {
        if (Main.ANSWERS_ARE_TEXT) {
            file.put(((String) answer).getBytes(StandardCharsets.UTF_8));
            return 0;
        }
        if (answer instanceof int[] && writeAsBytes((int[]) answer)) return 1;
        long[] numbers = Main.numbers(answer);
        long bits = 0;
        for (long number : numbers) bits |= number;
        int numberBytes = bits >>> 32 != 0 ? 8 : bits >>> 8 != 0 ? 4 : 1;
        for (long number : numbers) {
            if (numberBytes == 1) file.put((byte) number);
            else if (numberBytes == 4) file.putInt((int) number);
            else file.putLong(number);
        }
        return numberBytes;
    }

    /** Most answers are of this kind, for which one pass is enough. */
    private static boolean writeAsBytes(int[] numbers) {
        if (narrowed.length < numbers.length) narrowed = new byte[numbers.length];
        byte[] bytes = narrowed;
        int bits = 0;
        for (int i = 0; i < numbers.length; i++) {
            bytes[i] = (byte) numbers[i];
            bits |= numbers[i];
        }
        if (bits >>> 8 == 0) file.put(bytes, 0, numbers.length);
        return bits >>> 8 == 0;
    }
}
