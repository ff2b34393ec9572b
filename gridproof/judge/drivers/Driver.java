// The driver for Java. __init__.py describes the protocol.
//
// A JVM cannot fork. A new class loader stands in for that, since it resets every static field.
// Its code starts out interpreted, though, so only a request for one case gets a new loader.

package gridproof;

import java.io.*;
import java.lang.management.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

public final class Driver {
    private static final int END = 0, UINT8 = 1, UINT32 = 2, INT64 = 3, NOT_A_LIST = 5, TIME = 7;
    private static final long LONGEST_WAIT_NANOS = 10_000_000;
    private static final int FULL_BYTES = 1 << 18;

    private static final OutputStream replies = new FileOutputStream(FileDescriptor.out);
    // The frame being filled, since a frame for each answer would cost more than most solutions do.
    private static final ByteArrayOutputStream payload = new ByteArrayOutputStream();
    private static int kind, answers, bytesEach;
    private static Path classes;

    /** Takes the folder of classes, the stack's size in MB and, for a class, its name and method. */
    public static void main(String[] words) {
        classes = Paths.get(words[0]);
        Runnable work = () -> {
            try {
                if (words.length > 2) serve(words[2], words[3]);
                else runProgram();
            } catch (Throwable error) {
                report(error);
                System.exit(1);
            }
        };
        new Thread(null, work, "main", Math.min(Long.parseLong(words[1]), 1024) << 20).start();
    }

    private static void runProgram() throws Exception {
        for (String name : classNames())
            for (Method method : load(name).getDeclaredMethods())
                if (method.getName().equals("main") && Modifier.isStatic(method.getModifiers())) {
                    method.setAccessible(true);
                    method.invoke(null, (Object) new String[0]);
                    return;
                }
        quit("There is no class with a main method.");
    }

    private static void serve(String simpleName, String methodName) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(System.err);
        String name = classNames().stream()
                .filter(each -> ("." + each).endsWith("." + simpleName))
                .findFirst()
                .orElse(null);
        if (name == null) quit("There is no class " + simpleName + ".");
        Class<?> shared = load(name);
        if (methods(shared, methodName).isEmpty())
            quit("The class " + simpleName + " has no method " + methodName + " that takes integers.");
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        send(END, 0, 0);
        for (String line; (line = requests.readLine()) != null; ) {
            long[] request = Arrays.stream(line.split(" ")).mapToLong(Long::parseLong).toArray();
            int status = 0;
            try {
                answer(request[1] == 1 ? load(name) : shared, methodName, request, clock);
            } catch (Throwable error) {
                report(error);
                shared = load(name);  // Its static fields may be broken, or fill the heap.
                status = 1;
            }
            flush();
            send(END, 0, status);
        }
        System.exit(0);
    }

    private static void answer(Class<?> solution, String name, long[] request, ThreadMXBean clock)
            throws Exception {
        Object[] arguments = new Object[(int) request[2]];
        Method method = methods(solution, name).stream()
                .filter(each -> each.getParameterCount() == arguments.length)
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException(name + " needs " + arguments.length + " parameters"));
        Class<?>[] types = method.getParameterTypes();
        Constructor<?> constructor = solution.getDeclaredConstructor();
        AccessibleObject.setAccessible(new AccessibleObject[] {method, constructor}, true);
        long sent = System.nanoTime(), slowest = -1;
        for (int position = 0; position < request[1]; position++) {
            long rest = request[0] + position;
            for (int i = arguments.length - 1; i >= 0; rest /= request[5 + 3 * i--]) {
                long value = request[3 + 3 * i] + request[4 + 3 * i] * (rest % request[5 + 3 * i]);
                arguments[i] = types[i] == long.class ? (Object) value : (Object) Math.toIntExact(value);
            }
            long began = clock.getCurrentThreadCpuTime();
            Object answer = method.invoke(constructor.newInstance(), arguments);
            long took = (clock.getCurrentThreadCpuTime() - began) / 1000;
            if (took > slowest) send(TIME, position, slowest = took);
            append(answer);
            if (payload.size() >= FULL_BYTES || System.nanoTime() - sent >= LONGEST_WAIT_NANOS) {
                flush();
                sent = System.nanoTime();
            }
        }
    }

    /** In the narrowest type that holds every number, so that none can wrap around. */
    private static void append(Object answer) throws IOException {
        long[] numbers = numbersIn(answer);
        if (numbers == null) {
            flush();
            add(NOT_A_LIST, (answer == null ? "null" : answer.getClass().getTypeName()).getBytes());
            return;
        }
        long bits = 0;
        for (long number : numbers) bits |= number;
        int width = bits >>> 32 != 0 ? 8 : bits >>> 8 != 0 ? 4 : 1;
        ByteBuffer bytes = ByteBuffer.allocate(width * numbers.length).order(ByteOrder.nativeOrder());
        for (long number : numbers) {
            if (width == 1) bytes.put((byte) number);
            else if (width == 4) bytes.putInt((int) number);
            else bytes.putLong(number);
        }
        add(width == 1 ? UINT8 : width == 4 ? UINT32 : INT64, bytes.array());
    }

    private static long[] numbersIn(Object answer) {
        if (answer instanceof long[]) return (long[]) answer;
        if (answer instanceof int[]) return Arrays.stream((int[]) answer).asLongStream().toArray();
        if (answer instanceof Object[]) answer = Arrays.asList((Object[]) answer);
        if (!(answer instanceof List)) return null;
        List<?> items = (List<?>) answer;
        if (!items.stream().allMatch(item -> item instanceof Integer || item instanceof Long)) return null;
        return items.stream().mapToLong(item -> ((Number) item).longValue()).toArray();
    }

    private static void add(int newKind, byte[] bytes) throws IOException {
        if (newKind != kind || bytes.length != bytesEach) flush();
        payload.write(bytes);
        kind = newKind;
        bytesEach = bytes.length;
        answers++;
    }

    private static void flush() throws IOException {
        if (answers == 0) return;
        send(kind, answers, bytesEach);
        payload.writeTo(replies);
        payload.reset();
        answers = 0;
    }

    private static void send(long kind, long count, long size) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(24).order(ByteOrder.nativeOrder());
        replies.write(header.putLong(kind).putLong(count).putLong(size).array());
    }

    /** The methods of this name that take only integers, whether public or not, or inherited. */
    private static List<Method> methods(Class<?> solution, String name) {
        List<Method> found = new ArrayList<>();
        for (Class<?> each = solution; each != null; each = each.getSuperclass())
            for (Method method : each.getDeclaredMethods())
                if (method.getName().equals(name) && Arrays.stream(method.getParameterTypes())
                        .allMatch(type -> type == int.class || type == long.class || type == Integer.class))
                    found.add(method);
        return found;
    }

    /** The solution's classes, in whatever package, with outer ones first. */
    private static List<String> classNames() throws IOException {
        try (Stream<Path> files = Files.walk(classes)) {
            return files.map(file -> classes.relativize(file).toString().replace('/', '.'))
                    .filter(name -> name.endsWith(".class") && !name.equals("gridproof.Driver.class"))
                    .map(name -> name.substring(0, name.length() - ".class".length()))
                    .sorted(Comparator.comparing((String name) -> name.contains("$")).thenComparing(name -> name))
                    .collect(Collectors.toList());
        }
    }

    private static Class<?> load(String name) throws Exception {
        URL[] folder = {classes.toUri().toURL()};
        return new URLClassLoader(folder, ClassLoader.getPlatformClassLoader()).loadClass(name);
    }

    /** Shows the trace of the solution's own code, and so briefly that its first line is seen. */
    private static void report(Throwable error) {
        while (error.getCause() != null) error = error.getCause();
        System.err.println(error);
        Arrays.stream(error.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().startsWith("jdk.internal.reflect"))
                .limit(10)
                .forEach(frame -> System.err.println("\tat " + frame));
    }

    private static void quit(String message) {
        System.err.println(message);
        System.exit(1);
    }
}
