// Reads the parameters of a case from each line, and prints what the solution's class answers.
// Reflection reaches a class in any package, and a method that is not public.

import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;

public class Main {
    static final String CLASS = "GRIDPROOF_CLASS", METHOD = "GRIDPROOF_METHOD";
    static final int PARAMETERS = GRIDPROOF_PARAMETERS;
    static final boolean ANSWERS_ARE_TEXT = GRIDPROOF_TEXT == 1;

    public static void main(String[] unused) throws Throwable {
        String[] lines = new String(System.in.readAllBytes()).split("\n");
        PrintStream output = System.out;
        System.setOut(System.err);
        Runtime.getRuntime().addShutdownHook(new Thread() {
            public void run() {
                System.err.println("It ended without returning an answer.");
                Runtime.getRuntime().halt(1);
            }
        });
        for (int i = 0; i < lines.length; i++) {
            if (i > 0) output.write(0);
            output.println(answer(lines[i].trim()));
        }
        output.flush();
        Runtime.getRuntime().halt(0);
    }

    static String answer(String line) throws Throwable {
        Class<?> solution = load();
        Method method = method(solution);
        if (line.isEmpty()) return "";
        try {
            return written(method.invoke(constructor(solution).newInstance(), arguments(method, line.split(" +"))));
        } catch (InvocationTargetException error) {
            throw error.getCause();
        }
    }

    /** With a class loader of its own, the solution's static fields start afresh. */
    static Class<?> load() throws ClassNotFoundException {
        URL[] classes = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
        return new URLClassLoader(classes, ClassLoader.getPlatformClassLoader()).loadClass(CLASS);
    }

    static Constructor<?> constructor(Class<?> solution) throws NoSuchMethodException {
        Constructor<?> constructor = solution.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor;
    }

    /** The method that takes one integer for each parameter. It may be inherited. */
    static Method method(Class<?> solution) throws NoSuchMethodException {
        List<Class<?>> integers = List.of(int.class, Integer.class, long.class, Long.class, BigInteger.class);
        for (Class<?> each = solution; each != null; each = each.getSuperclass())
            for (Method method : each.getDeclaredMethods())
                if (method.getName().equals(METHOD) && method.getParameterCount() == PARAMETERS
                        && integers.containsAll(Arrays.asList(method.getParameterTypes()))) {
                    method.setAccessible(true);
                    return method;
                }
        throw new NoSuchMethodException(CLASS + " has no " + METHOD + " of " + PARAMETERS + " integers.");
    }

    /** A value that its parameter's type cannot hold raises NumberFormatException. */
    static Object[] arguments(Method method, String[] words) {
        Class<?>[] types = method.getParameterTypes();
        Object[] arguments = new Object[PARAMETERS];
        for (int i = 0; i < PARAMETERS; i++) {
            if (types[i] == BigInteger.class) arguments[i] = new BigInteger(words[i]);
            else if (types[i] == long.class || types[i] == Long.class) arguments[i] = Long.valueOf(words[i]);
            else arguments[i] = Integer.valueOf(words[i]);
        }
        return arguments;
    }

    /** Null, unless the answer is an array or a list of integers. */
    static long[] numbers(Object answer) {
        if (answer instanceof long[]) return (long[]) answer;
        if (answer instanceof int[]) return Arrays.stream((int[]) answer).asLongStream().toArray();
        if (answer instanceof Object[]) answer = Arrays.asList((Object[]) answer);
        if (!(answer instanceof List)) return null;
        long[] numbers = new long[((List<?>) answer).size()];
        int count = 0;
        for (Object item : (List<?>) answer) {
            if (!(item instanceof Integer || item instanceof Long)) return null;
            numbers[count++] = ((Number) item).longValue();
        }
        return numbers;
    }

    static String written(Object answer) {
        if (ANSWERS_ARE_TEXT) return ((String) answer).toString();
        long[] numbers = numbers(answer);
        if (numbers != null) return Arrays.toString(numbers);
        String type = answer == null ? "null" : answer.getClass().getTypeName();
        System.err.println("It returned a value of type " + type + ", not a list of integers.");
        return "";
    }
}
