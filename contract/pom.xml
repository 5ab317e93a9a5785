<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.verbena</groupId>
    <artifactId>verbena-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>verbena-contract</artifactId>
  <description>The one test suite that holds every transport to the transport API's rules. Never shipped.</description>

  <properties>
    <contract.transports>tcp ofi:tcp ofi:shm</contract.transports>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-verbs</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-ofi</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-lab</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <!-- A JVM loads one libfabric, so each library is a run of its own. -->
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <systemPropertyVariables>
                <verbena.contract.transports>${contract.transports}</verbena.contract.transports>
              </systemPropertyVariables>
            </configuration>
          </execution>
          <execution>
            <id>layered</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <skip>${quick}</skip>
              <excludedGroups>boots-guest</excludedGroups>
              <reportNameSuffix>layered</reportNameSuffix>
              <systemPropertyVariables>
                <verbena.contract.transports>ofi:tcp;ofi_rxm</verbena.contract.transports>
              </systemPropertyVariables>
            </configuration>
          </execution>
          <execution>
            <id>libfabric-2</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <skip>${withoutLibfabric2}</skip>
              <excludedGroups>boots-guest</excludedGroups>
              <reportNameSuffix>libfabric-2</reportNameSuffix>
              <systemPropertyVariables>
                <verbena.library.fabric>${env.VERBENA_LAB_LIBFABRIC2}</verbena.library.fabric>
                <verbena.contract.transports>ofi:tcp ofi:shm</verbena.contract.transports>
              </systemPropertyVariables>
            </configuration>
          </execution>
          <execution>
            <id>hardware-rules</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <skip>${quick}</skip>
              <excludedGroups>boots-guest</excludedGroups>
              <reportNameSuffix>hardware-rules</reportNameSuffix>
              <systemPropertyVariables>
                <verbena.contract.standIn>true</verbena.contract.standIn>
                <verbena.contract.transports>ofi:strict ofi:strict_endpoint</verbena.contract.transports>
              </systemPropertyVariables>
            </configuration>
          </execution>
          <execution>
            <id>nio</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <skip>${quick}</skip>
              <excludedGroups>boots-guest</excludedGroups>
              <reportNameSuffix>nio</reportNameSuffix>
              <argLine>--illegal-native-access=deny</argLine>
              <systemPropertyVariables>
                <verbena.contract.transports>tcp</verbena.contract.transports>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
