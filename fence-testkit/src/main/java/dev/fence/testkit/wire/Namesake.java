package dev.fence.testkit.wire;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.util.List;

/**
 * Defines a class that has a given name and no code but a call of its superclass's constructor, so
 * that tools which ask a failure for its class see the name that it had in the fork.
 */
final class Namesake extends ClassLoader {
  private static final int JAVA_8 = 52;
  private static final int CONSTANT_UTF8 = 1;
  private static final int CONSTANT_CLASS = 7;
  private static final int CONSTANT_METHODREF = 10;
  private static final int CONSTANT_NAME_AND_TYPE = 12;
  private static final int ILOAD = 0x15;
  private static final int ALOAD = 0x19;
  private static final int RETURN = 0xb1;
  private static final int INVOKESPECIAL = 0xb7;

  // The constant pool, in order.
  private static final int THIS_NAME = 1;
  private static final int SUPER_NAME = 2;
  private static final int INIT = 3;
  private static final int DESCRIPTOR = 4;
  private static final int CODE = 5;
  private static final int THIS_CLASS = 6;
  private static final int SUPER_CLASS = 7;
  private static final int INIT_SIGNATURE = 8;
  private static final int SUPER_INIT = 9;

  private Namesake() {
    super(Namesake.class.getClassLoader());
  }

  /** Returns the new class's constructor, which takes what the inherited one does. */
  static Constructor<?> define(String name, Constructor<?> inherited)
      throws IOException, NoSuchMethodException {
    byte[] file = classFile(name, inherited);
    return new Namesake()
        .defineClass(name, file, 0, file.length)
        .getConstructor(inherited.getParameterTypes());
  }

  private static byte[] classFile(String name, Constructor<?> inherited) throws IOException {
    Class<?>[] parameters = inherited.getParameterTypes();
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(file);
    out.writeInt(0xCAFEBABE);
    shorts(out, 0, JAVA_8, SUPER_INIT + 1);
    for (String text :
        List.of(
            name.replace('.', '/'),
            inherited.getDeclaringClass().getName().replace('.', '/'),
            "<init>",
            MethodType.methodType(void.class, parameters).toMethodDescriptorString(),
            "Code")) {
      out.write(CONSTANT_UTF8);
      out.writeUTF(text);
    }
    tagged(out, CONSTANT_CLASS, THIS_NAME);
    tagged(out, CONSTANT_CLASS, SUPER_NAME);
    tagged(out, CONSTANT_NAME_AND_TYPE, INIT, DESCRIPTOR);
    tagged(out, CONSTANT_METHODREF, SUPER_CLASS, INIT_SIGNATURE);
    // No interfaces, no fields, one method with one attribute.
    shorts(out, Modifier.PUBLIC, THIS_CLASS, SUPER_CLASS, 0, 0, 1);
    shorts(out, Modifier.PUBLIC, INIT, DESCRIPTOR, 1, CODE);
    byte[] code = codeAttribute(parameters);
    out.writeInt(code.length);
    out.write(code);
    shorts(out, 0);
    return file.toByteArray();
  }

  private static byte[] codeAttribute(Class<?>[] parameters) throws IOException {
    int slots = parameters.length + 1;
    ByteArrayOutputStream attribute = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(attribute);
    shorts(out, slots, slots);
    out.writeInt(2 * slots + 4);
    for (int slot = 0; slot < slots; slot++) {
      out.write(slot > 0 && parameters[slot - 1].isPrimitive() ? ILOAD : ALOAD);
      out.write(slot);
    }
    tagged(out, INVOKESPECIAL, SUPER_INIT);
    // No exception handlers, no attributes.
    tagged(out, RETURN, 0, 0);
    return attribute.toByteArray();
  }

  private static void tagged(DataOutputStream out, int tag, int... values) throws IOException {
    out.write(tag);
    shorts(out, values);
  }

  private static void shorts(DataOutputStream out, int... values) throws IOException {
    for (int value : values) {
      out.writeShort(value);
    }
  }
}
