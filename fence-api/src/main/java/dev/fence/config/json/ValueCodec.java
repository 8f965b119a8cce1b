package dev.fence.config.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.KeyDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.PolymorphicTypeValidator;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The JSON in which values pass between two JVMs. What it reads can never name a class. */
public final class ValueCodec {
  /** Each token may become an object, so a few bytes can cost a hundred of heap. */
  private static final int MOST_TOKENS = 2_000_000;

  /** Binding these would load a class, or look up a host, that the other JVM chose. */
  private static final List<Class<?>> UNSAFE =
      List.of(Class.class, JavaType.class, InetAddress.class, InetSocketAddress.class, URL.class);

  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .findAndAddModules()
          .addModule(refusals())
          .polymorphicTypeValidator(new NoClassNames())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .build();

  private ValueCodec() {}

  /** Returns the JSON of a value. */
  public static byte[] write(@Nullable Object value) throws IOException {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw plain(e);
    }
  }

  /** Binds untrusted JSON to a type. */
  public static <T> @Nullable T read(byte[] json, Class<T> type) throws IOException {
    try (JsonParser tokens = MAPPER.createParser(json)) {
      for (int count = 0; json.length > MOST_TOKENS && tokens.nextToken() != null; count++) {
        if (count == MOST_TOKENS) {
          throw new IOException("it has more than " + MOST_TOKENS + " values and keys");
        }
      }
      return MAPPER.readValue(json, type);
    } catch (JsonProcessingException e) {
      throw plain(e);
    } catch (StackOverflowError e) {
      throw new IOException("it is nested too deeply", e);
    }
  }

  /** Binds JSON to the type that a {@link Function} takes. */
  public static @Nullable Object readArgument(byte[] json, Class<?> function) throws IOException {
    try {
      return MAPPER.readValue(json, typeParameter(function, 0));
    } catch (JsonProcessingException e) {
      throw plain(e);
    }
  }

  /** Studies the types that a {@link Function} takes and returns, to save a later call the time. */
  public static void prepareFor(Class<?> function) {
    var unusedReader = MAPPER.readerFor(typeParameter(function, 0));
    var unusedWriter = MAPPER.writerFor(typeParameter(function, 1));
  }

  private static JavaType typeParameter(Class<?> function, int index) {
    JavaType[] types =
        MAPPER.getTypeFactory().findTypeParameters(MAPPER.constructType(function), Function.class);
    return index < types.length ? types[index] : MAPPER.constructType(Object.class);
  }

  private static IOException plain(JsonProcessingException e) {
    return new IOException(e.getOriginalMessage(), e);
  }

  private static SimpleModule refusals() {
    SimpleModule module = new SimpleModule("dev.fence");
    UNSAFE.forEach(type -> refuse(module, type));
    return module;
  }

  private static <T> void refuse(SimpleModule module, Class<T> type) {
    String why = "a " + type.getName() + " cannot pass between JVMs; use a String";
    module.addDeserializer(
        type,
        new JsonDeserializer<T>() {
          @Override
          public T deserialize(JsonParser in, DeserializationContext context) throws IOException {
            return context.reportInputMismatch(type, why);
          }
        });
    module.addKeyDeserializer(
        type,
        new KeyDeserializer() {
          @Override
          public Object deserializeKey(String key, DeserializationContext context)
              throws IOException {
            return context.reportInputMismatch(type, why);
          }
        });
  }

  /** Refuses a type id that is a class name, before any class of that name is looked for. */
  private static final class NoClassNames extends PolymorphicTypeValidator.Base {
    private static final long serialVersionUID = 1L;

    @Override
    public Validity validateSubClassName(MapperConfig<?> config, JavaType base, String name) {
      return Validity.DENIED;
    }

    @Override
    public Validity validateBaseType(MapperConfig<?> config, JavaType base) {
      return Validity.DENIED;
    }
  }
}
